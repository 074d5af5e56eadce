package serve

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// acceptedFor is a little longer than the platform's scrape interval.
	acceptedFor   = 35 * time.Second
	refusedFor    = 10 * time.Second
	reviewTimeout = 10 * time.Second
	maxAnswers    = 256
)

// guard leaves it to the API server who a caller is and what it may read.
type guard struct {
	client  client.Client
	log     *slog.Logger
	answers *cache.LRUExpireCache
}

func newGuard(c client.Client, log *slog.Logger) *guard {
	return &guard{client: c, log: log, answers: cache.NewLRUExpireCache(maxAnswers)}
}

func (g *guard) protect(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), reviewTimeout)
		defer cancel()
		user, err := g.authenticate(ctx, r)
		allowed := false
		if user != nil {
			allowed, err = g.authorize(ctx, user, r.URL.Path)
		}
		switch {
		case err != nil:
			g.log.Error("cannot review a caller", "path", r.URL.Path, "err", err)
			http.Error(w, "the API server could not review this request", http.StatusServiceUnavailable)
		case user == nil:
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "a valid bearer token or client certificate is required", http.StatusUnauthorized)
		case !allowed:
			http.Error(w, fmt.Sprintf("user %q may not get the non-resource URL %s", user.Username, r.URL.Path), http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	}
}

// authenticate returns nil for a caller whose credentials prove nothing.
func (g *guard) authenticate(ctx context.Context, r *http.Request) (user *authenticationv1.UserInfo, err error) {
	if chain := r.TLS.PeerCertificates; len(chain) > 0 {
		user, err = g.userOfCertificate(ctx, chain)
	}
	if words := strings.Fields(r.Header.Get("Authorization")); user == nil && len(words) == 2 && strings.EqualFold(words[0], "Bearer") {
		return g.userOfToken(ctx, words[1])
	}
	return user, err
}

func (g *guard) userOfToken(ctx context.Context, token string) (*authenticationv1.UserInfo, error) {
	return remember(g, "token "+token, func() (*authenticationv1.UserInfo, error) {
		review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
		if err := g.client.Create(ctx, review); err != nil || !review.Status.Authenticated {
			return nil, err
		}
		return new(review.Status.User), nil
	})
}

func (g *guard) userOfCertificate(ctx context.Context, chain []*x509.Certificate) (*authenticationv1.UserInfo, error) {
	roots, err := remember(g, "client CA", func() (*x509.CertPool, error) {
		var published corev1.ConfigMap
		err := g.client.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: "extension-apiserver-authentication"}, &published)
		pool := x509.NewCertPool() // never nil, which would mean the system's roots
		pool.AppendCertsFromPEM([]byte(published.Data["client-ca-file"]))
		return pool, client.IgnoreNotFound(err)
	})
	if err != nil {
		return nil, err
	}
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	subject := chain[0].Subject
	if _, err := chain[0].Verify(options); err != nil || subject.CommonName == "" {
		return nil, nil
	}
	return &authenticationv1.UserInfo{Username: subject.CommonName, Groups: slices.Concat(subject.Organization, []string{"system:authenticated"})}, nil
}

func (g *guard) authorize(ctx context.Context, user *authenticationv1.UserInfo, path string) (bool, error) {
	if slices.Contains(user.Groups, "system:masters") {
		return true, nil
	}
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		NonResourceAttributes: &authorizationv1.NonResourceAttributes{Path: path, Verb: "get"},
	}}
	for key, values := range user.Extra {
		review.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	question, err := json.Marshal(review.Spec)
	if err != nil {
		return false, err
	}
	return remember(g, "access "+string(question), func() (bool, error) {
		err := g.client.Create(ctx, review)
		return err == nil && review.Status.Allowed, err
	})
}

// remember keeps answers for a while, and no token with them. The zero value is a refusal.
func remember[T comparable](g *guard, question string, ask func() (T, error)) (T, error) {
	key := sha256.Sum256([]byte(question))
	known, _ := g.answers.Get(key)
	if answer, ok := known.(T); ok {
		return answer, nil
	}
	answer, err := ask()
	if err != nil {
		return answer, err
	}
	lifetime := acceptedFor
	if answer == *new(T) {
		lifetime = refusedFor
	}
	g.answers.Add(key, answer, lifetime)
	return answer, nil
}
