package catalog

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// part is an object, other than a Pod, that a source of some type has.
type part struct {
	object client.Object // named, and empty until it is read
	wanted bool
	// shape sets the fields that are ours as the API server would return them, and leaves the others.
	shape func()
}

func newPart[T client.Object](p *pass, object T, name string, wanted bool, shape func(T)) part {
	object.SetNamespace(p.source.Namespace)
	object.SetName(name)
	return part{object: object, wanted: wanted, shape: func() { shape(object) }}
}

// parts has those of every type, so that a change of type leaves none behind.
func (p *pass) parts() []part {
	name, hasServer := p.source.Name, p.from != fromAddress
	parts := []part{
		newPart(p, &corev1.ServiceAccount{}, accountName(p.source, fromImage), p.from == fromImage, p.shapeImageAccount),
		newPart(p, &corev1.ServiceAccount{}, accountName(p.source, fromConfigMap), p.from == fromConfigMap, func(*corev1.ServiceAccount) {}),
		newPart(p, &rbacv1.Role{}, p.roleName(), p.from == fromConfigMap, p.shapeRole),
		newPart(p, &rbacv1.RoleBinding{}, name+"-server-configmap-reader", p.from == fromConfigMap, p.shapeBinding),
		newPart(p, &corev1.Service{}, serviceName(p.source), hasServer, p.shapeService),
	}
	if p.options.NetworkPolicies {
		parts = append(parts, newPart(p, &networkingv1.NetworkPolicy{}, name+"-grpc-server", hasServer, p.shapePolicy))
	}
	return parts
}

// ensurePart updates rather than applies: it must not take over another's object, and a
// ServiceAccount's pull secrets are one field, which OpenShift writes to as well.
func (p *pass) ensurePart(ctx context.Context, part part) error {
	object := part.object
	found, err := p.cluster.get(ctx, object)
	switch ours := found && p.owns(object); {
	case err != nil:
		return err
	case !part.wanted && ours && object.GetDeletionTimestamp() == nil:
		return p.delete(ctx, object)
	case !part.wanted:
		return nil
	case found && !ours:
		return fmt.Errorf("%s does not belong to this source, and is left alone", describe(object))
	}
	before := object.DeepCopyObject()
	part.shape()
	p.claim(object)
	p.notePullSecrets(object)
	switch {
	case !found:
		return p.create(ctx, object)
	case equality.Semantic.DeepEqual(before, object):
		return nil
	default:
		return p.cluster.write(ctx, "updating", object, func(c client.Client) error { return c.Update(ctx, object) })
	}
}

func (p *pass) claim(object client.Object) {
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{managedLabel: "true"}))
	owners, controller := object.GetOwnerReferences(), controlledBy(p.source)
	if !slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool { return reflect.DeepEqual(owner, controller) }) {
		owners = slices.DeleteFunc(owners, func(owner metav1.OwnerReference) bool { return owner.UID == controller.UID })
		object.SetOwnerReferences(append(owners, controller))
	}
}

func (p *pass) notePullSecrets(object client.Object) {
	if account, ok := object.(*corev1.ServiceAccount); ok {
		p.input.PullSecrets = slices.Clone(account.ImagePullSecrets)
	}
}

func (p *pass) create(ctx context.Context, object client.Object) error {
	return p.cluster.write(ctx, "creating", object, func(c client.Client) error { return c.Create(ctx, object) })
}

func (p *pass) delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	options = append(options, client.Preconditions{UID: new(object.GetUID())})
	return p.cluster.write(ctx, "deleting", object, func(c client.Client) error { return client.IgnoreNotFound(c.Delete(ctx, object, options...)) })
}

// shapeImageAccount keeps the order of what stays, since the Pod's hash covers it.
func (p *pass) shapeImageAccount(account *corev1.ServiceAccount) {
	before := strings.Split(account.Annotations[pullSecretsAnnotation], ",")
	account.ImagePullSecrets = slices.DeleteFunc(account.ImagePullSecrets, func(secret corev1.LocalObjectReference) bool {
		return slices.Contains(before, secret.Name) && !slices.Contains(p.source.Spec.Secrets, secret.Name)
	})
	var ours []string
	for _, name := range p.source.Spec.Secrets {
		if name == "" {
			continue
		}
		secret := corev1.LocalObjectReference{Name: name}
		present := slices.Contains(account.ImagePullSecrets, secret)
		if !present {
			account.ImagePullSecrets = append(account.ImagePullSecrets, secret)
		}
		if (!present || slices.Contains(before, name)) && !slices.Contains(ours, name) {
			ours = append(ours, name)
		}
	}
	delete(account.Annotations, pullSecretsAnnotation)
	if len(ours) > 0 {
		metav1.SetMetaDataAnnotation(&account.ObjectMeta, pullSecretsAnnotation, strings.Join(ours, ","))
	}
}

func (p *pass) roleName() string { return p.source.Name + "-configmap-reader" }

func (p *pass) shapeRole(role *rbacv1.Role) {
	role.Rules = []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"configmaps"}, ResourceNames: []string{p.source.Spec.ConfigMap}, Verbs: []string{"get"}}}
}

func (p *pass) shapeBinding(binding *rbacv1.RoleBinding) {
	binding.RoleRef = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: p.roleName()}
	binding.Subjects = []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: p.source.Namespace, Name: accountName(p.source, fromConfigMap)}}
}

func (p *pass) selector() map[string]string {
	if p.from == fromImage {
		return map[string]string{sourceLabel: p.source.Name, managedLabel: "true"}
	}
	return map[string]string{sourceLabel: p.source.Name}
}

func (p *pass) shapeService(service *corev1.Service) {
	wanted := corev1.ServiceSpec{
		Type:     corev1.ServiceTypeClusterIP,
		Selector: p.selector(),
		Ports:    []corev1.ServicePort{{Name: grpcName, Protocol: corev1.ProtocolTCP, Port: grpcPort, TargetPort: intstr.FromInt32(grpcPort)}},
	}
	service.Spec.Type, service.Spec.Selector, service.Spec.Ports, service.Spec.ExternalName = wanted.Type, wanted.Selector, wanted.Ports, ""
	metav1.SetMetaDataLabel(&service.ObjectMeta, serviceHashLabel, hash(wanted))
}

func (p *pass) shapePolicy(policy *networkingv1.NetworkPolicy) {
	policy.Spec = networkingv1.NetworkPolicySpec{
		PodSelector: metav1.LabelSelector{MatchLabels: p.selector()},
		PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress},
		Ingress: []networkingv1.NetworkPolicyIngressRule{{
			Ports: []networkingv1.NetworkPolicyPort{{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromInt32(grpcPort))}},
		}},
	}
	if p.from == fromConfigMap { // the server reads it from the API, whose address no selector can name
		policy.Spec.Egress = []networkingv1.NetworkPolicyEgressRule{{}}
	}
}
