package render_test

import (
	"fmt"
	"io/fs"
	"log"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"example.com/netop/render"
)

func ExampleReadRelease() {
	files := fstest.MapFS{"image-references": {Data: []byte(`{
	  "kind": "ImageStream", "apiVersion": "image.openshift.io/v1", "metadata": {"name": "4.22.3"},
	  "spec": {"tags": [{"name": "ovn-kubernetes", "from": {"kind": "DockerImage", "name": "example.test/ovn@sha256:1f"}}]}
	}`)}} // or os.DirFS(folder)
	release, err := render.ReadRelease(files, "image-references")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(release.Version, release.Images.OVN)
	// Output: 4.22.3 example.test/ovn@sha256:1f
}

func ExampleImagesByTag() {
	images := render.ImagesByTag(func(tag string) string { return "mirror.example.test/" + tag + ":4.22.3" })
	fmt.Println(images.Multus)
	// Output: mirror.example.test/multus-cni:4.22.3
}

const references = `# saved by hand
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata: {name: 4.22.3}
spec:
  tags:
  - {name: etcd, from: {name: example.test/etcd}}
  - {name: multus-cni, from: {name: example.test/multus}}
`

func readReferences(text string) (render.Release, error) {
	return render.ReadRelease(fstest.MapFS{"list": {Data: []byte(text)}}, "list")
}

func TestReadReleaseTakesAFileAsItWasSaved(t *testing.T) {
	for _, text := range []string{references, "---\n" + references + "---\n", "\ufeff" + strings.ReplaceAll(references, "\n", "\r\n")} {
		NewWithT(t).Expect(readReferences(text)).To(Equal(render.Release{Version: "4.22.3", Images: render.Images{Multus: "example.test/multus"}}))
	}
}

func TestReadReleaseNamesTheFileAndTheCause(t *testing.T) {
	g := NewWithT(t)
	for text, cause := range map[string]string{
		"":                                "one ImageStream",
		references + "---\n" + references: "one ImageStream",
		strings.Replace(references, "kind: ImageStream", "kind: Pod", 1): "one ImageStream",
		strings.Replace(references, "name: 4.22.3", "", 1):               "metadata.name",
		strings.Replace(references, "multus-cni", "[]", 1):               "spec.tags",
		strings.Replace(references, "multus-cni", "console", 1):          "none of the network's images",
	} {
		g.Expect(readReferences(text)).Error().To(MatchError(And(HavePrefix("list: "), ContainSubstring(cause))))
	}
	g.Expect(render.ReadRelease(fstest.MapFS{}, "list")).Error().To(MatchError(fs.ErrNotExist))
}

func TestEveryImageHasATag(t *testing.T) {
	var untagged []string
	for field, image := range reflect.ValueOf(render.ImagesByTag(func(tag string) string { return tag })).Fields() {
		if image.IsZero() {
			untagged = append(untagged, field.Name)
		}
	}
	NewWithT(t).Expect(untagged).To(ConsistOf("CLIControlPlane"), "which defaults to CLI")
}
