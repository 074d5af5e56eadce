package campaign

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"

	"example.com/envtest"
	"example.com/internal/kube"
)

// State is every object, whoever made it, without what differs between any two plays: UIDs, versions, generations,
// field managers, times, generated names, cluster IPs, node ports, certificates, the values of Secrets and of
// binary data, Events, Leases and the API server's own objects.
type State map[Object]*unstructured.Unstructured

// Object names one in a [State].
type Object struct {
	// Cluster counts the player's clusters, from 0.
	Cluster         int
	Resource        schema.GroupResource
	Namespace, Name string
}

// String is such as "configmaps shop/settings".
func (o Object) String() string {
	name := o.Resource.String() + " " + kube.Key(o.Namespace, o.Name)
	if o.Cluster > 0 {
		return fmt.Sprint(name, " in cluster ", o.Cluster)
	}
	return name
}

// State looks at the player's clusters. It must not be called while a step plays, nor its objects be changed.
func (p *Player) State(ctx context.Context) (State, error) {
	state := State{}
	for _, s := range p.sites {
		if err := s.camera.addTo(ctx, state); err != nil {
			return nil, err
		}
	}
	return state, nil
}

// Differences has a line for each object that is not in got as it is here.
func (s State) Differences(got State) (lines []string) {
	for key, object := range s {
		if got[key] == nil {
			lines = append(lines, key.String()+" is missing")
		} else if !reflect.DeepEqual(object, got[key]) {
			lines = append(lines, key.String()+" differs (-want +got):\n"+cmp.Diff(object.Object, got[key].Object))
		}
	}
	for key := range got {
		if s[key] == nil {
			lines = append(lines, key.String()+" is left over")
		}
	}
	slices.Sort(lines)
	return lines
}

// camera takes snapshots of one cluster. It fetches a kind's objects only if their metadata shows a change.
type camera struct {
	number    int
	normalize func(*unstructured.Unstructured) bool
	discovery discovery.DiscoveryInterface
	metadata  metadata.Interface
	dynamic   dynamic.Interface
	last      map[schema.GroupVersionResource]exposure
}

type exposure struct {
	versions []string
	objects  State
}

func newCamera(number int, cluster *envtest.Cluster, normalize func(*unstructured.Unstructured) bool) *camera {
	return &camera{
		number: number, normalize: normalize, last: map[schema.GroupVersionResource]exposure{},
		discovery: discovery.NewDiscoveryClientForConfigOrDie(cluster.Config),
		metadata:  metadata.NewForConfigOrDie(cluster.Config),
		dynamic:   dynamic.NewForConfigOrDie(cluster.Config),
	}
}

func (c *camera) addTo(ctx context.Context, all State) error {
	lists, err := c.discovery.ServerPreferredResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) { // an aggregated API has no pod to answer for it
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
	fresh := exposure{objects: State{}}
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
	var generated []*unstructured.Unstructured
	for _, object := range full.Items {
		if isServersOwn(&object) || isHarnesses(&object) || c.normalize != nil && !c.normalize(&object) {
			continue
		}
		dropValues(&object)
		dropChance(object.Object)
		if object.GetGenerateName() != "" {
			object.SetName("")
			generated = append(generated, &object)
		} else {
			fresh.objects[Object{c.number, resource.GroupResource(), object.GetNamespace(), object.GetName()}] = &object
		}
	}
	slices.SortFunc(generated, func(a, b *unstructured.Unstructured) int {
		return strings.Compare(fmt.Sprint(a.Object), fmt.Sprint(b.Object))
	})
	counts := map[Object]int{}
	for _, object := range generated {
		key := Object{c.number, resource.GroupResource(), object.GetNamespace(), object.GetGenerateName()}
		counts[key]++
		key.Name += fmt.Sprint("#", counts[key])
		fresh.objects[key] = object
	}
	c.last[resource] = fresh
	return nil
}

// dropValues leaves the keys of data that is random or secret.
func dropValues(object *unstructured.Unstructured) {
	field := map[string]string{"Secret": "data", "ConfigMap": "binaryData"}[object.GetKind()]
	data, _ := object.Object[field].(map[string]any)
	for key := range data {
		data[key] = ""
	}
}

// isHarnesses is true of the roles that grant [Scenario.Rules].
func isHarnesses(object *unstructured.Unstructured) bool {
	return strings.HasPrefix(object.GetKind(), "ClusterRole") && strings.HasPrefix(object.GetName(), "envtest-")
}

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
			case isTime(text), len(text) == 36 && uuid.Validate(text) == nil:
				value[name] = "any"
			default:
				dropChance(field)
			}
		}
		if conditions, ok := value["conditions"].([]any); ok {
			slices.SortFunc(conditions, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		}
	}
}

func isTime(text string) bool {
	_, err := time.Parse(time.RFC3339, text)
	return err == nil
}

func isChance(field string) bool {
	switch field {
	case "uid", "resourceVersion", "managedFields", "generation", "observedGeneration", "deprecated.daemonset.template.generation",
		"creationTimestamp", "lastTransitionTime", "startedTime", "completionTime", "clusterIP", "clusterIPs", "nodePort", "healthCheckNodePort":
		return true
	}
	return strings.HasPrefix(field, "auth.openshift.io/certificate-")
}
