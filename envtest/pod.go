package envtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/remotecommand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/envtest/internal/poll"
)

// Pod is a pod on a real node. The embedded object is the pod as it was when this value was made.
type Pod struct {
	*corev1.Pod
	// Container is the one that Run and Logs use. It starts as the one that kubectl would.
	Container string

	cluster *Cluster
}

// Pod returns a pod that exists.
func (c *Cluster) Pod(ctx context.Context, namespace, name string) (Pod, error) {
	if c.nodes == nil {
		return Pod{}, errSimulatedNodes
	}
	pod := &corev1.Pod{}
	if err := c.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, pod); err != nil {
		return Pod{}, err
	}
	return Pod{pod, cmp.Or(pod.Annotations["kubectl.kubernetes.io/default-container"], pod.Spec.Containers[0].Name), c}, nil
}

// StartPod creates a pod and waits until it is Ready or has succeeded. Its namespace is "default"
// if it names none, and without containers it gets one of [ToolsImage].
func (c *Cluster) StartPod(ctx context.Context, pod *corev1.Pod) (Pod, error) {
	if c.nodes == nil {
		return Pod{}, errSimulatedNodes
	}
	pod = pod.DeepCopy()
	if pod.Namespace = cmp.Or(pod.Namespace, metav1.NamespaceDefault); len(pod.Spec.Containers) == 0 {
		pod.Spec.Containers = []corev1.Container{{Name: "tools", Image: ToolsImage}}
	}
	ctx, cancel := context.WithTimeout(ctx, nodeTimeout)
	defer cancel()
	// A new namespace gets its ServiceAccount a little later.
	if err := poll.Until(ctx, func(ctx context.Context) bool {
		return c.Client.Get(ctx, client.ObjectKey{Name: pod.Namespace}, &corev1.Namespace{}) != nil ||
			c.Client.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: "default"}, &corev1.ServiceAccount{}) == nil
	}); err != nil {
		return Pod{}, err
	}
	if err := c.Client.Create(ctx, pod); err != nil {
		return Pod{}, err
	}
	var failure error
	err := poll.Until(ctx, func(ctx context.Context) (done bool) {
		if c.Client.Get(ctx, client.ObjectKeyFromObject(pod), pod) == nil {
			done, failure = hasStarted(pod)
		}
		return done
	})
	if err := errors.Join(err, failure); err != nil {
		return Pod{}, fmt.Errorf("starting pod %s: %w%s", client.ObjectKeyFromObject(pod), err, c.warnings(context.WithoutCancel(ctx), pod))
	}
	return c.Pod(ctx, pod.Namespace, pod.Name)
}

// hasStarted also knows the failures that no waiting mends.
func hasStarted(pod *corev1.Pod) (done bool, _ error) {
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil && slices.Contains([]string{"ErrImagePull", "ImagePullBackOff", "InvalidImageName"}, waiting.Reason) {
			return true, fmt.Errorf("image %s is not in RealNodes.Images", container.Image)
		}
	}
	if pod.Status.Phase == corev1.PodFailed {
		return true, errors.New("it has failed")
	}
	return pod.Status.Phase == corev1.PodSucceeded || slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	}), nil
}

func (c *Cluster) warnings(ctx context.Context, pod *corev1.Pod) (text string) {
	events := &corev1.EventList{}
	_ = c.Client.List(ctx, events, client.InNamespace(pod.Namespace), // they only add to another error
		client.MatchingFields{"involvedObject.uid": string(pod.UID), "type": corev1.EventTypeWarning})
	for _, event := range events.Items {
		text += "\n" + event.Reason + ": " + event.Message
	}
	return text
}

// Run runs a command in the container, and returns its standard output. If it fails, the error has its standard error.
func (p Pod) Run(ctx context.Context, command ...string) (string, error) {
	core, err := corev1client.NewForConfig(p.cluster.Config)
	if err != nil {
		return "", err
	}
	request := core.RESTClient().Get().Namespace(p.Namespace).Resource("pods").Name(p.Name).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{Container: p.Container, Command: command, Stdout: true, Stderr: true}, clientgoscheme.ParameterCodec)
	executor, err := remotecommand.NewWebSocketExecutor(p.cluster.Config, http.MethodGet, request.URL().String())
	if err != nil {
		return "", err
	}
	var output, complaints strings.Builder
	if err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: &output, Stderr: &complaints}); ctx.Err() != nil {
		return "", ctx.Err() // the streams may still be written to
	} else if err != nil {
		err = fmt.Errorf("%q in pod %s: %w: %s", command, p.Name, err, strings.TrimSpace(complaints.String()))
	}
	return output.String(), err
}

// Logs returns what the container has written since it last started.
func (p Pod) Logs(ctx context.Context) (string, error) {
	core, err := corev1client.NewForConfig(p.cluster.Config)
	if err != nil {
		return "", err
	}
	result := core.Pods(p.Namespace).GetLogs(p.Name, &corev1.PodLogOptions{Container: p.Container}).Do(ctx)
	logs, _ := result.Raw() // Error says more
	return string(logs), result.Error()
}

// PingDuring pings an address from the pod ten times a second until during returns, and at least
// once. It needs nothing of the pod's image, nor the API server.
func (p Pod) PingDuring(ctx context.Context, address string, during func()) (Pings, error) {
	to, err := netip.ParseAddr(address)
	if err != nil {
		return Pings{}, err
	}
	for _, own := range p.Status.PodIPs {
		if from, err := netip.ParseAddr(own.IP); err == nil && from.Is6() == to.Is6() {
			return p.cluster.Node(p.Spec.NodeName).ping(ctx, from, to, during)
		}
	}
	return Pings{}, fmt.Errorf("pod %s has the addresses %v, and none of the family of %s", p.Name, p.Status.PodIPs, to)
}
