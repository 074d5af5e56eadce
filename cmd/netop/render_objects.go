package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/netop/apply"
)

const (
	guestCluster      = "guest"
	managementCluster = "management"
)

// stage puts each object after all that it needs.
type stage int

const (
	namespaceStage stage = iota
	crdStage
	supportStage
	workloadStage
	customStage    // objects of the CRDs above
	admissionStage // last, so that nothing is refused by a webhook whose server has yet to start
)

// manifest is an object that kubectl can apply.
type manifest struct {
	*unstructured.Unstructured
	stage stage
}

// selection chooses among rendered objects.
type selection struct {
	cluster  string
	crdsOnly bool
}

func (s *selection) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.cluster, "cluster", guestCluster, "with --hosted, the `CLUSTER` whose objects are wanted: guest or management")
	cmd.Flags().BoolVar(&s.crdsOnly, "crds-only", false, "only the CustomResourceDefinitions")
	completeWith(cmd, "cluster", guestCluster, managementCluster)
}

func (s *selection) check(hosted bool) error {
	if s.cluster != guestCluster && (s.cluster != managementCluster || !hosted) {
		return fmt.Errorf("--cluster is %q, but must be guest or, with --hosted, management", s.cluster)
	}
	return nil
}

// pick returns the wanted objects in order, and notes on the rest.
func (s *selection) pick(objects []*unstructured.Unstructured) (picked []manifest, notes []string) {
	defined := definedKinds(objects)
	elsewhere := 0
	for _, object := range objects {
		annotations := object.GetAnnotations()
		_, waits := annotations[apply.CreateWaitAnnotation]
		m := manifest{object, stageOf(object.GroupVersionKind().GroupKind(), defined)}
		switch {
		case s.crdsOnly && m.stage != crdStage:
		case (annotations[apply.ClusterAnnotation] == managementCluster) != (s.cluster == managementCluster):
			elsewhere++
		case waits:
			notes = append(notes, fmt.Sprintf("%s is left out: the operator creates it once what it depends on is running.", m))
		case annotations[apply.CopyFromAnnotation] != "":
			notes = append(notes, fmt.Sprintf("%s is left out: the operator copies it from %s.", m, annotations[apply.CopyFromAnnotation]))
		default:
			picked = append(picked, m)
		}
	}
	slices.SortStableFunc(picked, func(a, b manifest) int { return cmp.Compare(a.stage, b.stage) })

	if elsewhere > 0 && s.cluster == guestCluster {
		notes = append(notes, fmt.Sprintf("%d more objects belong in the management cluster; --cluster management gives those.", elsewhere))
	}
	if slices.ContainsFunc(picked, func(m manifest) bool { return m.stage == customStage }) {
		notes = append(notes, "kubectl cannot create a CRD and its objects in one run: apply the output of --crds-only first.")
	}
	return picked, notes
}

func definedKinds(objects []*unstructured.Unstructured) map[schema.GroupKind]bool {
	defined := map[schema.GroupKind]bool{}
	for _, object := range objects {
		if stageOf(object.GroupVersionKind().GroupKind(), nil) == crdStage {
			group, _, _ := unstructured.NestedString(object.Object, "spec", "group")
			kind, _, _ := unstructured.NestedString(object.Object, "spec", "names", "kind")
			defined[schema.GroupKind{Group: group, Kind: kind}] = true
		}
	}
	return defined
}

func stageOf(kind schema.GroupKind, defined map[schema.GroupKind]bool) stage {
	switch {
	case kind == schema.GroupKind{Kind: "Namespace"}:
		return namespaceStage
	case kind.Group == "apiextensions.k8s.io":
		return crdStage
	case kind.Group == "apps" || kind.Group == "batch":
		return workloadStage
	case defined[kind]:
		return customStage
	case kind.Group == "admissionregistration.k8s.io":
		return admissionStage
	}
	return supportStage
}

func (m manifest) String() string {
	return m.GetKind() + " " + strings.TrimPrefix(m.GetNamespace()+"/"+m.GetName(), "/")
}

// fileName sorts by stage, and stays the same when other objects come and go.
func (m manifest) fileName(extension string) string {
	const longest = 200 // file systems take 255 bytes
	parts := []string{fmt.Sprint(int(m.stage)), strings.ToLower(m.GetKind()), m.GetNamespace(), url.QueryEscape(m.GetName())}
	name := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "_")
	if len(name) > longest {
		name = fmt.Sprintf("%s_%.8x", name[:longest], sha256.Sum256([]byte(name)))
	}
	return name + "." + extension
}

// writeStream writes YAML documents, or one JSON List.
func writeStream(w io.Writer, manifests []manifest, output *outputFlag) error {
	if output.format == formatJSON {
		return output.encode(w, struct {
			metav1.TypeMeta
			Items []manifest `json:"items"`
		}{metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, append([]manifest{}, manifests...)})
	}
	var text bytes.Buffer
	for _, m := range manifests {
		text.WriteString("---\n")
		if err := output.encode(&text, m); err != nil {
			return fmt.Errorf("%s: %w", m, err)
		}
	}
	_, err := text.WriteTo(w)
	return err
}

// writeFolder deletes nothing. It refuses a folder with other files, which would be applied along with these.
func writeFolder(folder string, manifests []manifest, output *outputFlag) error {
	files := make(map[string][]byte, len(manifests))
	for _, m := range manifests {
		var text bytes.Buffer
		if err := output.encode(&text, m); err != nil {
			return fmt.Errorf("%s: %w", m, err)
		}
		files[m.fileName(output.format)] = text.Bytes()
	}
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); files[name] == nil && !strings.HasPrefix(name, ".") {
			return fmt.Errorf("%s is not part of this output: remove it, or choose an empty folder", filepath.Join(folder, name))
		}
	}
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o644); err != nil { //nolint:gosec // manifests hold no secret
			return err
		}
	}
	return nil
}
