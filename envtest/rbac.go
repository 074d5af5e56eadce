package envtest

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/component-helpers/auth/rbac/validation"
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
		c.made.add(object)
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

// UnusedRules returns what the rules allow and no request since the connection was made has
// needed, with one rule for each resource. A wildcard is used by any request that it covers. It leaves
// out what a log of requests cannot show: URLs, finalizers, and verbs such as bind, escalate and use.
func (c *Connection) UnusedRules(rules ...rbacv1.PolicyRule) (unused []rbacv1.PolicyRule) {
	c.mu.Lock()
	requests := c.used.UnsortedList()
	c.mu.Unlock()
	logged := []string{rbacv1.VerbAll, "get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}
	for _, rule := range rules {
		for _, part := range validation.BreakdownRule(rule) {
			if len(part.Resources) == 0 || strings.HasSuffix(part.Resources[0], "/finalizers") || !slices.Contains(logged, part.Verbs[0]) ||
				slices.ContainsFunc(requests, func(r Request) bool { return r.uses(part) }) {
				continue
			}
			n := slices.IndexFunc(unused, func(other rbacv1.PolicyRule) bool {
				return other.APIGroups[0] == part.APIGroups[0] && other.Resources[0] == part.Resources[0] && slices.Equal(other.ResourceNames, part.ResourceNames)
			})
			if n < 0 {
				unused = append(unused, part)
			} else if !slices.Contains(unused[n].Verbs, part.Verbs[0]) {
				unused[n].Verbs = append(unused[n].Verbs, part.Verbs[0])
			}
		}
	}
	return unused
}

func (r Request) uses(rule rbacv1.PolicyRule) bool {
	verbs, names := []string{r.Verb}, []string{r.Name}
	switch {
	case r.Resource == "":
		return false
	case r.Verb == "apply" && r.Status == http.StatusCreated:
		verbs = []string{"patch", "create"}
	case r.Verb == "apply":
		verbs = []string{"patch"}
	case r.Verb == "watch": // where the server cannot stream a list, the client asks for one
		verbs, names = []string{"watch", "list"}, rule.ResourceNames
	case r.Verb == "list": // it may select one name
		names = rule.ResourceNames
	}
	return slices.ContainsFunc(verbs, func(verb string) bool {
		covered, _ := validation.Covers([]rbacv1.PolicyRule{rule}, []rbacv1.PolicyRule{{
			Verbs: []string{verb}, APIGroups: []string{r.Group}, Resources: []string{strings.Trim(r.Resource+"/"+r.Subresource, "/")}, ResourceNames: names,
		}})
		return covered
	})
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
