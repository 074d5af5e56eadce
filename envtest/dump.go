package envtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"example.com/envtest/internal/crds"
	"example.com/internal/kube"
	"example.com/internal/redact"
)

// Outcome is what [Cluster.DumpIfFailed] needs of a *testing.T, or of Ginkgo's GinkgoTB().
type Outcome interface {
	Name() string
	Failed() bool
	Logf(format string, args ...any)
}

// DumpIfFailed calls [Cluster.Dump] if the test has failed, and logs where to look: a new folder
// in $ARTIFACT_DIR, or else among the temporary files. Under Ginkgo, call it in a JustAfterEach.
func (c *Cluster) DumpIfFailed(t Outcome) {
	if !t.Failed() || c.stopped.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	parent := cmp.Or(os.Getenv("ARTIFACT_DIR"), os.TempDir())
	mkdirErr := os.MkdirAll(parent, 0o750) //nolint:gosec // the folder is the user's choice
	folder, err := os.MkdirTemp(parent, fmt.Sprintf("failed-%.80s-", regexp.MustCompile(`\W+`).ReplaceAllString(t.Name(), "-")))
	if err == nil {
		t.Logf("envtest: the audit trail, events and last state are in %s", folder)
		err = c.Dump(ctx, folder)
	}
	if err != nil {
		t.Logf("envtest: not all could be saved: %v", errors.Join(mkdirErr, err))
	}
}

// Dump writes as much of these as it can to a folder:
//
//   - audit.log, a line for each write, and for each read of others than administrators
//   - events.log, oldest first
//   - objects.yaml, without the API server's own objects, CRDs' schemas and Secrets' values
//   - each server's log
//
// Of an existing cluster it writes the events, the workloads and the objects of the given CRDs.
func (c *Cluster) Dump(ctx context.Context, folder string) (err error) {
	files := map[string][]byte{}
	if !c.Existing() {
		files, err = c.servers.Logs()
	}
	var eventsErr, objectsErr error
	files["events.log"], eventsErr = c.events(ctx)
	files["objects.yaml"], objectsErr = c.lastState(ctx)
	err = errors.Join(err, eventsErr, objectsErr, os.MkdirAll(folder, 0o750)) //nolint:gosec // the folder is the user's choice
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), []byte(redact.Text(string(content))), 0o600)) //nolint:gosec // the folder is the user's choice
	}
	return err
}

func (c *Cluster) events(ctx context.Context) (text []byte, _ error) {
	var events corev1.EventList
	err := c.Client.List(ctx, &events)
	slices.SortStableFunc(events.Items, func(a, b corev1.Event) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for _, e := range events.Items {
		text = fmt.Appendf(text, "%s %s %s %s %s: %s\n", e.CreationTimestamp.UTC().Format(time.TimeOnly),
			e.Type, e.Reason, e.InvolvedObject.Kind, kube.Key(e.InvolvedObject.Namespace, e.InvolvedObject.Name), e.Message)
	}
	return text, err
}

func (c *Cluster) lastState(ctx context.Context) (text []byte, _ error) {
	resources, err := c.resources()
	for _, resource := range resources {
		if !c.isDumped(resource.GroupKind()) {
			continue
		}
		list := kube.UnstructuredList(resource.GroupVersionKind)
		err = errors.Join(err, kube.IgnoreMissing(c.Client.List(ctx, list)))
		for _, object := range list.Items {
			if managedOnlyBy(&object, "kube-apiserver", "api-priority-and-fairness-config-producer-v1") {
				continue
			}
			abridge(&object)
			document, yamlErr := yaml.Marshal(object.Object)
			text, err = append(append(text, "---\n"...), document...), errors.Join(err, yamlErr)
		}
	}
	return text, err
}

// isDumped is sparing in an existing cluster, which keeps credentials in kinds of all sorts.
func (c *Cluster) isDumped(kind schema.GroupKind) bool {
	if !c.Existing() {
		return kind.Kind != "Event"
	}
	return kind.Group == "apps" || kind.Group == "batch" || slices.ContainsFunc(c.origin.crds, func(definition *crds.CRD) bool {
		return definition.Spec.Group == kind.Group && definition.Spec.Names.Kind == kind.Kind
	})
}

func abridge(object *unstructured.Unstructured) {
	object.SetManagedFields(nil)
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	switch object.GetKind() {
	case "CustomResourceDefinition":
		unstructured.RemoveNestedField(object.Object, "spec", "versions")
	case "Secret":
		data, _ := object.Object["data"].(map[string]any)
		for key := range data {
			data[key] = redact.Mask
		}
	}
}
