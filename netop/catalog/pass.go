package catalog

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"example.com/internal/kube"
	"example.com/netop/catalog/v1alpha1"
)

// pass is one look at one source.
type pass struct {
	options     *Options
	cluster     cluster
	connections *connections // nil unless the controller is started
	assignsUIDs func() (bool, error)

	source    *v1alpha1.CatalogSource // as read
	from      origin
	input     PodInput
	configMap client.Object
	servers   []*corev1.Pod // those with the source's label

	status  v1alpha1.Status // as it is to be
	notice  error           // shows in the status, but is no reason to retry
	address string          // of a server that the pass has made sure of
	again   time.Time
}

func (p *pass) run(ctx context.Context, key client.ObjectKey) (time.Time, error) {
	object := emptySource(key)
	found, err := p.cluster.get(ctx, object)
	if err != nil {
		return time.Time{}, err
	}
	if !found || object.GetDeletionTimestamp() != nil { // garbage collection takes its objects
		if found && p.connections != nil && p.connections.find(key) != nil {
			if err := p.letGo(ctx, object); err != nil { // a finalizer may keep it for long
				return time.Time{}, err
			}
		}
		p.connections.close(key)
		return time.Time{}, nil
	}
	err = p.prepare(object)
	permanent := err != nil
	if findErr := p.findServers(ctx); errors.Is(findErr, errOthers) {
		p.connections.close(key)
		return time.Time{}, findErr
	} else if err == nil {
		err = withReason(v1alpha1.RegistryServerError, findErr)
	}
	if err == nil {
		err = p.ensure(ctx)
	}
	if errors.Is(err, errWouldWrite) {
		return time.Time{}, err
	}
	if concludeErr := p.conclude(ctx, err); concludeErr != nil {
		return p.again, errors.Join(err, concludeErr)
	}
	if permanent {
		return time.Time{}, reconcile.TerminalError(err)
	}
	return p.again, err
}

// prepare finds all that can be wrong before anything is read or written.
func (p *pass) prepare(object *unstructured.Unstructured) (err error) {
	p.source, err = decode(object)
	p.source.Status.DeepCopyInto(&p.status)
	if err != nil {
		return err
	}
	if p.from, err = validate(p.source); err != nil || p.from == fromAddress {
		return err
	}
	p.input.PodOptions = p.options.Pods
	_, err = Pod(p.source, p.input)
	return err
}

func (p *pass) ensure(ctx context.Context) error {
	if err := p.observe(ctx); err != nil {
		return err
	}
	p.noteConfigMap()
	for _, part := range p.parts() {
		if err := p.ensurePart(ctx, part); err != nil {
			return withReason(v1alpha1.RegistryServerError, err)
		}
	}
	serving, err := p.ensurePods(ctx)
	if err == nil || serving != nil {
		p.noteServer(serving)
	}
	return withReason(v1alpha1.RegistryServerError, err)
}

// observe reads what the Pod depends on and the source does not own.
func (p *pass) observe(ctx context.Context) error {
	if p.from == fromConfigMap {
		p.configMap = kube.Metadata(corev1.SchemeGroupVersion.WithKind("ConfigMap"), p.source.Namespace, p.source.Spec.ConfigMap)
		if err := p.require(ctx, p.configMap); err != nil {
			return withReason(v1alpha1.ConfigMapError, err)
		}
		p.input.ConfigMapVersion = p.configMap.GetResourceVersion()
	}
	if p.input.RunAsUser == nil && p.from != fromAddress {
		if assigned, err := p.assignsUIDs(); err != nil {
			return withReason(v1alpha1.RegistryServerError, err)
		} else if assigned {
			p.input.RunAsUser = new(int64(0))
		}
	}
	if p.options.SecurityFromNamespace && p.from != fromAddress {
		namespace := kube.Metadata(corev1.SchemeGroupVersion.WithKind("Namespace"), "", p.source.Namespace)
		if err := p.require(ctx, namespace); err != nil {
			return withReason(v1alpha1.RegistryServerError, err)
		}
		if namespace.Labels["pod-security.kubernetes.io/enforce"] != "restricted" {
			p.input.DefaultSecurity = v1alpha1.Legacy
		}
	}
	return nil
}

func (p *pass) require(ctx context.Context, object client.Object) error {
	found, err := p.cluster.get(ctx, object)
	if err == nil && !found {
		return fmt.Errorf("%s does not exist", describe(object))
	}
	return err
}

func (p *pass) noteConfigMap() {
	switch known := p.status.ConfigMapReference; {
	case p.configMap == nil:
		p.status.ConfigMapReference = nil
	case known == nil || known.UID != p.configMap.GetUID() || known.ResourceVersion != p.configMap.GetResourceVersion():
		p.status.ConfigMapReference = &v1alpha1.ConfigMapReference{
			Namespace: p.configMap.GetNamespace(), Name: p.configMap.GetName(),
			UID: p.configMap.GetUID(), ResourceVersion: p.configMap.GetResourceVersion(), LastUpdateTime: p.now(),
		}
	}
}

// noteServer takes createdAt from the Pod, so that it is right whichever status writes are lost.
func (p *pass) noteServer(serving *corev1.Pod) {
	if p.from == fromAddress {
		p.address = p.source.Spec.Address
		if known := p.status.RegistryService; known == nil || known.ServiceName != "" {
			p.status.RegistryService = &v1alpha1.RegistryService{Protocol: grpcName, CreatedAt: p.now()}
		}
		return
	}
	service := &v1alpha1.RegistryService{
		Protocol: grpcName, ServiceName: serviceName(p.source), ServiceNamespace: p.source.Namespace,
		Port: strconv.Itoa(grpcPort), CreatedAt: serving.CreationTimestamp,
	}
	p.status.RegistryService = service
	p.address = net.JoinHostPort(service.ServiceName+"."+service.ServiceNamespace+".svc", service.Port)
}

func (p *pass) check(ctx context.Context, key client.ObjectKey) (bool, error) {
	object := emptySource(key)
	if found, err := p.cluster.get(ctx, object); err != nil {
		return false, err
	} else if !found {
		return false, apierrors.NewNotFound(v1alpha1.Kind().GroupVersion().WithResource("catalogsources").GroupResource(), key.Name)
	}
	if err := p.prepare(object); err != nil || p.from == fromAddress {
		return err == nil, err
	}
	if err := p.observe(ctx); err != nil {
		return false, err
	}
	for _, part := range p.parts() {
		if !part.wanted {
			continue
		}
		if found, err := p.cluster.get(ctx, part.object); !found || !p.owns(part.object) {
			return false, err
		}
		p.notePullSecrets(part.object)
	}
	wanted, err := Pod(p.source, p.input)
	if err != nil {
		return false, err
	}
	pods, err := p.cluster.pods(ctx, key, sourceLabel)
	return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return p.isCurrent(pod, wanted) && !isDead(pod) }), err
}

func (p *pass) owns(object client.Object) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == p.source.UID })
}

func (p *pass) key() client.ObjectKey { return client.ObjectKeyFromObject(p.source) }

// now is as exact as the API stores a time.
func (p *pass) now() metav1.Time { return metav1.NewTime(p.options.Clock.Now().Truncate(time.Second)) }

func emptySource(key client.ObjectKey) *unstructured.Unstructured {
	return kube.Unstructured(v1alpha1.Kind(), key.Namespace, key.Name)
}
