package stage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest"
)

// Image is netop's, in a release.
func Image(version string) string { return reference("netop", version) }

// Deliver applies the manifests of netop's image as the cluster version operator would in a
// self-managed cluster without cloud credentials. The operator's Deployment runs the image that is given.
func Deliver(ctx context.Context, cluster *envtest.Cluster, version, image string) error {
	folder, err := os.MkdirTemp("", "manifests")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if output, err := exec.CommandContext(ctx, "go", "run", "example.com/netop/internal/manifests", folder).CombinedOutput(); err != nil {
		return fmt.Errorf("writing the manifests: %w: %s", err, output)
	}
	paths, _ := filepath.Glob(filepath.Join(folder, "*.yaml"))
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err == nil {
			err = deliver(ctx, cluster, inRelease(string(content), version, image))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", filepath.Base(path), err)
		}
	}
	return nil
}

// inRelease replaces the placeholders, as building a release does.
func inRelease(manifest, version, image string) string {
	for name, value := range releaseVariables(version) {
		manifest = regexp.MustCompile(`(name: `+name+`\n +value: )\S+`).ReplaceAllString(manifest, "${1}"+value)
	}
	return regexp.MustCompile(`image: example\.invalid/\S+`).ReplaceAllString(manifest, "image: "+image)
}

func deliver(ctx context.Context, cluster *envtest.Cluster, manifest string) error {
	for documents := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest)); ; {
		object := &unstructured.Unstructured{}
		if err := documents.Decode(object); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		annotations := object.GetAnnotations()
		if set := annotations["release.openshift.io/feature-set"]; set != "" && set != "Default" ||
			annotations["include.release.openshift.io/self-managed-high-availability"] != "true" ||
			annotations["capability.openshift.io/name"] != "" || annotations["release.openshift.io/delete"] != "" {
			continue
		}
		// A ClusterOperator's status is only waited for.
		delete(object.Object, "status")
		if err := cluster.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("cluster-version-operator"), client.ForceOwnership); err != nil {
			return err
		}
	}
}
