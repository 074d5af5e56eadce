package release

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"example.com/internal/kube"
	"example.com/internal/retry"
	"example.com/netop/release/internal/deliver"
	"example.com/netop/release/internal/egress"
	"example.com/netop/release/internal/oci"
	"example.com/netop/release/internal/signature"
	"example.com/netop/release/internal/target"
)

const signaturesLabel = "release.openshift.io/verification-signatures"

func (s *session) verify(ctx context.Context, t target.Target) error {
	limit := s.options.Timing.FetchTimeout
	if t.Force {
		limit = s.options.Timing.ForcedVerification
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	route, routeErr := egress.Read(ctx, s.live, s.options.ManagedNamespace)
	defer s.savingDue.Raise()
	return s.verifier.Verify(ctx, t.Image, signature.Sources{
		Saved: s.savedSignatures,
		Get: func(ctx context.Context, address *url.URL) (io.ReadCloser, error) {
			if routeErr != nil {
				return nil, routeErr
			}
			return route.Get(ctx, address, "*/*")
		},
	}, s.options.Clock.Now())
}

func (s *session) fetch(ctx context.Context, image string) (fs.FS, error) {
	if s.options.Fetcher != nil {
		return s.options.Fetcher.Fetch(ctx, image)
	}
	route, routeErr := egress.Read(ctx, s.live, s.options.ManagedNamespace)
	secret, secretErr := kube.Find[corev1.Secret](ctx, s.live, s.options.ConfigNamespace, "pull-secret")
	transport, transportErr := route.Transport()
	if err := errors.Join(routeErr, secretErr, transportErr); err != nil {
		return nil, err
	}
	defer transport.CloseIdleConnections()
	if secret == nil {
		return oci.Pull(ctx, image, transport, nil)
	}
	return oci.Pull(ctx, image, transport, secret.Data[corev1.DockerConfigJsonKey])
}

func (s *session) savedSignatures(ctx context.Context) (map[string][]byte, error) {
	var list corev1.ConfigMapList
	err := s.live.List(ctx, &list, client.InNamespace(s.options.ManagedNamespace), client.HasLabels{signaturesLabel})
	saved := map[string][]byte{}
	for _, configMap := range list.Items {
		for key, value := range configMap.BinaryData {
			saved[key+" of ConfigMap "+configMap.Name] = value
		}
	}
	return saved, err
}

// keepSignatures lets a restart verify the accepted release again when its store is out of reach.
func (s *session) keepSignatures(ctx context.Context) {
	for retry.After(ctx, s.options.Clock, 2*s.options.Timing.Interval, s.savingDue) {
		if err := s.saveSignatures(ctx); err != nil && ctx.Err() == nil {
			logr.FromContextOrDiscard(ctx).Error(err, "could not save the verified signatures")
		}
	}
}

// saveSignatures only ever adds keys.
func (s *session) saveSignatures(ctx context.Context) error {
	verified := s.verifier.Verified()
	if len(verified) == 0 {
		return nil
	}
	saved := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.options.ManagedNamespace, Name: "signatures-managed"}}
	_, err := controllerutil.CreateOrUpdate(ctx, client.WithFieldOwner(s.live, deliver.FieldManager), saved, func() error {
		metav1.SetMetaDataLabel(&saved.ObjectMeta, signaturesLabel, saved.Labels[signaturesLabel])
		data := map[string][]byte{}
		maps.Copy(data, saved.BinaryData)
		for _, image := range verified {
			for _, found := range image.Signatures {
				data[keyFor(data, image.Digest, found)] = found
			}
		}
		saved.BinaryData = data
		return nil
	})
	return err
}

// keyFor returns the key that has this signature already, or else the first free one.
func keyFor(data map[string][]byte, digest string, found []byte) string {
	for n := 0; ; n++ {
		key := fmt.Sprintf("%s-%d", signature.KeyPrefix(digest), n)
		if existing, taken := data[key]; !taken || bytes.Equal(existing, found) {
			return key
		}
	}
}
