package envtest

import (
	"context"
	"fmt"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ConnectAs returns a new connection that impersonates a ServiceAccount, and so has just the rights bound to that.
func (c *Cluster) ConnectAs(namespace, serviceAccount string) *Connection {
	connection := c.Connect()
	connection.Config.Impersonate.UserName = "system:serviceaccount:" + namespace + ":" + serviceAccount
	return connection
}

// ConnectWithRules returns a new connection that may do only what the rules allow, in one
// namespace or, if that is empty, everywhere. The rules are in force when it returns.
func (c *Cluster) ConnectWithRules(ctx context.Context, namespace string, rules ...rbacv1.PolicyRule) (*Connection, error) {
	user := "envtest-" + rand.String(8)
	// The authorizer learns of a role a little after its creation. Asking about this rule shows when.
	probe := &authorizationv1.ResourceAttributes{Namespace: namespace, Group: "envtest.invalid", Resource: "probes", Verb: "get"}
	rules = append(slices.Clone(rules), rbacv1.PolicyRule{APIGroups: []string{probe.Group}, Resources: []string{probe.Resource}, Verbs: []string{probe.Verb}})

	for _, object := range grant(metav1.ObjectMeta{Namespace: namespace, Name: user}, rules) {
		if err := c.Client.Create(ctx, object); err != nil {
			return nil, fmt.Errorf("granting the rules: %w", err)
		}
	}
	err := wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: probe}}
		err := c.Client.Create(ctx, review)
		return review.Status.Allowed, err
	})
	if err != nil {
		return nil, fmt.Errorf("waiting for the rules to come into force: %w", err)
	}
	connection := c.Connect()
	connection.Config.Impersonate.UserName = user
	return connection, nil
}

// grant returns a role and its binding to the user of the same name.
func grant(name metav1.ObjectMeta, rules []rbacv1.PolicyRule) []client.Object {
	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name.Name}}
	if name.Namespace == "" {
		return []client.Object{
			&rbacv1.ClusterRole{ObjectMeta: name, Rules: rules},
			&rbacv1.ClusterRoleBinding{ObjectMeta: name, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name}},
		}
	}
	return []client.Object{
		&rbacv1.Role{ObjectMeta: name, Rules: rules},
		&rbacv1.RoleBinding{ObjectMeta: name, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name.Name}},
	}
}
