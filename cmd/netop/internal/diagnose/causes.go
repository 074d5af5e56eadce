// Package diagnose says why a workload's pods do not come up, and where a migration stands. It goes by what
// Kubernetes and the Network objects show, and so works under any operator.
package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/cmd/netop/internal/oc"
	"example.com/internal/kube"
	"example.com/internal/redact"
	"example.com/netop/status"
)

// Cause is one reason that keeps some pods of a workload down. Its details are those of the first pod.
type Cause struct {
	Cluster   string `json:"cluster,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`

	Container string `json:"container,omitempty"`
	Reason    string `json:"reason"`
	Message   string `json:"message,omitempty"`
	// LastTermination is nil unless the container has run, and ended.
	LastTermination *Termination `json:"lastTermination,omitempty"`
	// Pods is empty if none could be created.
	Pods []Pod `json:"pods"`
	// Next is the command that shows more.
	Next string `json:"next"`
}

// Termination is how a container ended.
type Termination struct {
	ExitCode int32  `json:"exitCode"`
	Reason   string `json:"reason"`
	Message  string `json:"message,omitempty"`
}

// Pod is one that has a cause. Node is empty for a pod that is meant for none in particular, and has none yet.
type Pod struct {
	Name     string `json:"name"`
	Node     string `json:"node,omitempty"`
	Restarts int32  `json:"restarts,omitempty"`
}

// Workload names the cause's workload for people.
func (c Cause) Workload() string {
	return c.Kind + " " + strings.TrimPrefix(c.Cluster+":"+c.Namespace, ":") + "/" + c.Name
}

// Examiner looks into the workloads of one cluster, at one time.
type Examiner struct {
	Reader client.Reader

	nodes  map[string]*corev1.Node
	events map[string][]corev1.Event // by namespace
}

// Causes returns the most common first. A pod that is merely not ready counts only if the workload is overdue.
func (e *Examiner) Causes(ctx context.Context, w status.Workload, overdue bool) ([]Cause, error) {
	workload := kube.Unstructured(appsv1.SchemeGroupVersion.WithKind(w.Kind), w.Namespace, w.Name)
	if err := e.Reader.Get(ctx, client.ObjectKeyFromObject(workload), workload); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	pods, err := e.podsOf(ctx, workload)
	if err != nil {
		return nil, err
	}
	var causes []Cause
	positions := map[string]int{}
	for n := range pods {
		for _, cause := range e.examine(ctx, &pods[n], overdue) {
			if known, found := positions[cause.likeness()]; found {
				causes[known].Pods = append(causes[known].Pods, cause.Pods...)
			} else {
				positions[cause.likeness()], causes = len(causes), append(causes, cause)
			}
		}
	}
	if message := e.refusedPods(ctx, workload); message != "" && len(causes) == 0 {
		causes = []Cause{{Reason: "FailedCreate", Message: message, Pods: []Pod{}, Next: oc.Command("-n", w.Namespace, "describe", strings.ToLower(w.Kind), w.Name)}}
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(len(b.Pods), len(a.Pods)) })
	for n := range causes {
		c := &causes[n]
		c.Cluster, c.Kind, c.Namespace, c.Name, c.Message = w.Cluster, w.Kind, w.Namespace, w.Name, redact.Text(c.Message)
	}
	return causes, nil
}

func (e *Examiner) podsOf(ctx context.Context, workload *unstructured.Unstructured) ([]corev1.Pod, error) {
	var labels metav1.LabelSelector
	fields, _, _ := unstructured.NestedMap(workload.Object, "spec", "selector")
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &labels); err != nil {
		return nil, err
	}
	selector, err := metav1.LabelSelectorAsSelector(&labels)
	if err != nil {
		return nil, err
	}
	var pods corev1.PodList
	if err := e.Reader.List(ctx, &pods, client.InNamespace(workload.GetNamespace()), client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return nil, fmt.Errorf("listing the pods of %s %s: %w", workload.GetKind(), workload.GetName(), err)
	}
	// The two IPsec DaemonSets have one selector.
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		owner := metav1.GetControllerOf(&pod)
		return owner != nil && owner.Kind == workload.GetKind() && owner.Name != workload.GetName()
	}), nil
}

// refusedPods is what admission or a quota said, if the workload still lacks pods.
func (e *Examiner) refusedPods(ctx context.Context, workload *unstructured.Unstructured) string {
	var observed struct {
		Status struct {
			Desired    int32              `json:"desiredNumberScheduled"`
			Current    int32              `json:"currentNumberScheduled"`
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(workload.Object, &observed) // a malformed status shows no refusal
	for _, condition := range observed.Status.Conditions {
		if condition.Type == string(appsv1.DeploymentReplicaFailure) && condition.Status == metav1.ConditionTrue {
			return condition.Message
		}
	}
	if observed.Status.Current < observed.Status.Desired {
		if event := e.lastWarning(ctx, workload.GetKind(), workload); event != nil && event.Reason == "FailedCreate" {
			return event.Message
		}
	}
	return ""
}

// lastWarning is nil also if events cannot be read: they only add detail.
func (e *Examiner) lastWarning(ctx context.Context, kind string, about metav1.Object) (last *corev1.Event) {
	events, known := e.events[about.GetNamespace()]
	if !known {
		var list corev1.EventList
		_ = e.Reader.List(ctx, &list, client.InNamespace(about.GetNamespace()), client.MatchingFields{"type": corev1.EventTypeWarning})
		if e.events == nil {
			e.events = map[string][]corev1.Event{}
		}
		events, e.events[about.GetNamespace()] = list.Items, list.Items
	}
	for n, event := range events {
		object := event.InvolvedObject
		// An earlier object may have had the name, and a pod's scheduling shows in its conditions.
		if event.Type == corev1.EventTypeWarning && object.Kind == kind && object.Name == about.GetName() && object.UID == about.GetUID() &&
			event.Reason != "FailedScheduling" && (last == nil || !event.LastTimestamp.Before(&last.LastTimestamp)) {
			last = &events[n]
		}
	}
	return last
}

// node is nil also if it cannot be read.
func (e *Examiner) node(ctx context.Context, name string) *corev1.Node {
	if e.nodes == nil {
		var list corev1.NodeList
		_ = e.Reader.List(ctx, &list)
		e.nodes = map[string]*corev1.Node{}
		for n, node := range list.Items {
			e.nodes[node.Name] = &list.Items[n]
		}
	}
	return e.nodes[name]
}

// particular matches the times, addresses and identifiers in a message.
var particular = regexp.MustCompile(`[\w-]*\d[\w-]*`)

// likeness is the same for two pods that fail in the same way.
func (c Cause) likeness() string {
	text, code := c.Message, int32(0)
	if ended := c.LastTermination; ended != nil {
		text, code = ended.Reason+ended.Message[strings.LastIndexByte(ended.Message, '\n')+1:], ended.ExitCode
	}
	text = strings.ReplaceAll(text, c.Pods[0].Name, "")
	if node := c.Pods[0].Node; node != "" {
		text = strings.ReplaceAll(text, node, "")
	}
	return fmt.Sprintf("%s %s %d %q", c.Container, c.Reason, code, strings.Fields(particular.ReplaceAllString(text, "")))
}
