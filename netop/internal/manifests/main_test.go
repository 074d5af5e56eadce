package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// The real nodes' stories apply these files, and run the operator from them.
func TestEachProfileGetsAWholeOperator(t *testing.T) {
	g, folder := NewWithT(t), t.TempDir()
	g.Expect(write(t.Context(), folder)).To(Succeed())
	references, err := os.ReadFile(filepath.Join(folder, "image-references"))
	g.Expect(err).NotTo(HaveOccurred())
	paths, err := filepath.Glob(filepath.Join(folder, "*.yaml"))
	g.Expect(err).NotTo(HaveOccurred())

	objects := map[string][]string{} // by profile, in the order that they are applied
	for _, path := range paths {
		content, err := os.ReadFile(path)
		g.Expect(err).NotTo(HaveOccurred())
		for _, image := range regexp.MustCompile(`example\.invalid/\S+`).FindAllString(string(content), -1) {
			g.Expect(string(references)).To(ContainSubstring("name: " + image + "\n"))
		}
		for document := range strings.SplitSeq(strings.TrimPrefix(string(content), "---\n"), "\n---\n") {
			var object unstructured.Unstructured
			g.Expect(yaml.Unmarshal([]byte(document), &object)).To(Succeed(), path)
			annotations := object.GetAnnotations()
			g.Expect(annotations).To(Or(HaveKey(selfManaged), HaveKey(ibmManaged)), "%s would never be applied", object.GetName())
			for _, profile := range []string{selfManaged, ibmManaged} {
				if set := annotations["release.openshift.io/feature-set"]; annotations[profile] == "true" && (set == "" || set == "Default") {
					objects[profile] = append(objects[profile], object.GetKind()+" "+object.GetName())
				}
			}
		}
	}
	g.Expect(objects).To(HaveLen(2))
	for profile, names := range objects {
		var deployments []string
		g.Expect(names).To(ContainElement(HavePrefix("Deployment"), &deployments))
		g.Expect(deployments).To(HaveLen(1), profile)
		g.Expect(strings.Join(names, ",")).To(MatchRegexp(
			"controller-aws,.*Namespace openshift-network-operator,.* egressrouters.* networks.* operatorpkis.*ServiceAccount.*Deployment.*ServiceMonitor.*,ClusterOperator network$"), profile)
	}
}
