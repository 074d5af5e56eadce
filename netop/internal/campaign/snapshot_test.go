package campaign

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"

	"example.com/envtest"
	"example.com/internal/kube"
)

// snapshot is every object, whoever made it, without what differs between any two clusters.
type snapshot map[objectKey]map[string]any

type objectKey struct {
	cluster         string
	resource        schema.GroupResource
	namespace, name string
}

func (k objectKey) String() string {
	return fmt.Sprintf("%s %s in the %s cluster", k.resource, kube.Key(k.namespace, k.name), k.cluster)
}

// differences is empty if there are none.
func (want snapshot) differences(got snapshot) (lines []string) {
	for key, object := range want {
		if got[key] == nil {
			lines = append(lines, key.String()+" is missing")
		} else if !reflect.DeepEqual(object, got[key]) {
			lines = append(lines, key.String()+" differs (-want +got):\n"+cmp.Diff(object, got[key]))
		}
	}
	for key := range got {
		if want[key] == nil {
			lines = append(lines, key.String()+" is left over")
		}
	}
	slices.Sort(lines)
	return lines
}

// camera takes snapshots of one cluster. It fetches a kind's objects only if their metadata shows a change.
type camera struct {
	name      string
	discovery discovery.DiscoveryInterface
	metadata  metadata.Interface
	dynamic   dynamic.Interface
	last      map[schema.GroupVersionResource]exposure
}

type exposure struct {
	versions []string
	objects  snapshot
}

func newCamera(name string, cluster *envtest.Cluster) *camera {
	return &camera{
		name: name, last: map[schema.GroupVersionResource]exposure{},
		discovery: discovery.NewDiscoveryClientForConfigOrDie(cluster.Config),
		metadata:  metadata.NewForConfigOrDie(cluster.Config),
		dynamic:   dynamic.NewForConfigOrDie(cluster.Config),
	}
}

func (c *camera) addTo(ctx context.Context, all snapshot) error {
	lists, err := c.discovery.ServerPreferredResources()
	if err != nil {
		return err
	}
	resources, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, lists))
	if err != nil {
		return err
	}
	volatile := []string{"apiservices", "events", "ipaddresses", "leases", "prioritylevelconfigurations", "servicecidrs"}
	for resource := range resources {
		if slices.Contains(volatile, resource.Resource) {
			continue
		}
		if err := c.refresh(ctx, resource); err != nil {
			return fmt.Errorf("listing %s: %w", resource, err)
		}
		maps.Copy(all, c.last[resource].objects)
	}
	return nil
}

func (c *camera) refresh(ctx context.Context, resource schema.GroupVersionResource) error {
	brief, err := c.metadata.Resource(resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	fresh := exposure{objects: snapshot{}}
	for _, object := range brief.Items {
		fresh.versions = append(fresh.versions, object.ResourceVersion)
	}
	if slices.Equal(fresh.versions, c.last[resource].versions) {
		return nil
	}
	full, err := c.dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, object := range full.Items {
		if object.GetName() == "applied-fingerprints" || isServersOwn(&object) { // fingerprints hash UIDs
			continue
		}
		if object.GetName() == "applied-history" { // it has times, and depends on which edits one pass saw together
			continue
		}
		if object.GetKind() == "Secret" {
			data, _ := object.Object["data"].(map[string]any)
			object.Object["data"] = slices.Sorted(maps.Keys(data))
		}
		dropBookkeeping(&object)
		dropChance(object.Object)
		fresh.objects[objectKey{c.name, resource.GroupResource(), object.GetNamespace(), object.GetName()}] = object.Object
	}
	c.last[resource] = fresh
	return nil
}

// dropBookkeeping removes the UID in the record's notes, and a list that may as well be absent as empty.
func dropBookkeeping(object *unstructured.Unstructured) {
	if notes, found, _ := unstructured.NestedString(object.Object, "data", "notes"); found {
		_ = unstructured.SetNestedField(object.Object, uid.ReplaceAllString(notes, "UID"), "data", "notes") // data is a map, as just seen
	}
	const machineConfigs = "network.operator.openshift.io/rendered-machineconfig-state"
	if strings.HasSuffix(object.GetAnnotations()[machineConfigs], ":[]}") {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", machineConfigs)
	}
}

var uid = regexp.MustCompile(`[0-9a-f-]{36}`)

func isServersOwn(object metav1.Object) bool {
	managers := object.GetManagedFields()
	return len(managers) == 1 && managers[0].Manager == "kube-apiserver" || object.GetAnnotations()["apf.kubernetes.io/autoupdate-spec"] == "true"
}

// dropChance removes identities, times, counters, allocated addresses and certificates.
func dropChance(value any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			dropChance(element)
		}
	case map[string]any:
		for name, field := range value {
			switch text, _ := field.(string); {
			case isChance(name):
				delete(value, name)
			case strings.HasPrefix(text, "-----BEGIN") || strings.HasPrefix(text, "LS0tLS1CRUdJT"): // PEM, and that in base64
				value[name] = "PEM"
			default:
				dropChance(field)
			}
		}
		if conditions, ok := value["conditions"].([]any); ok {
			slices.SortFunc(conditions, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		}
	}
}

func isChance(field string) bool {
	switch field {
	case "uid", "resourceVersion", "managedFields", "generation", "observedGeneration", "deprecated.daemonset.template.generation",
		"creationTimestamp", "lastTransitionTime", "startedTime", "completionTime", "clusterIP", "clusterIPs":
		return true
	}
	return strings.HasPrefix(field, "auth.openshift.io/certificate-")
}
