package envtest

import (
	"cmp"
	"context"
	"fmt"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"example.com/envtest/internal/controlplane"
)

// User is controller-runtime's: a Name and Groups.
type User = envtest.User

// AuthenticatedUser has credentials of its own, and just the rights that are bound to it.
type AuthenticatedUser struct{ config *rest.Config }

// Config returns the user's REST config.
func (u *AuthenticatedUser) Config() *rest.Config { return rest.CopyConfig(u.config) }

// KubeConfig returns the same as a kubeconfig file's content.
func (u *AuthenticatedUser) KubeConfig() ([]byte, error) { return controlplane.Kubeconfig(u.config) }

// AddUser issues a client certificate. Settings other than the server and the credentials come from base, which may be nil.
func (c *Cluster) AddUser(user User, base *rest.Config) (_ *AuthenticatedUser, err error) {
	if c.Existing() {
		return nil, fmt.Errorf("issuing a certificate: %w; use AddServiceAccount", ErrExistingCluster)
	}
	config := rest.AnonymousClientConfig(cmp.Or(base, c.admin))
	config.Host = c.admin.Host
	if config.TLSClientConfig, err = c.servers.Credentials(user.Name, user.Groups...); err != nil {
		return nil, err
	}
	return &AuthenticatedUser{config}, nil
}

// AddServiceAccount creates a ServiceAccount unless it exists, and asks for a token that lasts a day.
func (c *Cluster) AddServiceAccount(ctx context.Context, namespace, name string) (*AuthenticatedUser, error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	err := c.Client.Create(ctx, account, installer)
	if err == nil {
		c.made.add(account)
	}
	token := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 60 * 60))}}
	if err = client.IgnoreAlreadyExists(err); err == nil {
		err = c.Client.SubResource("token").Create(ctx, account, token)
	}
	if err != nil {
		return nil, fmt.Errorf("ServiceAccount %s/%s: %w", namespace, name, err)
	}
	config := rest.AnonymousClientConfig(c.admin)
	config.BearerToken = token.Status.Token
	return &AuthenticatedUser{config}, nil
}
