package pki

import (
	"cmp"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"slices"

	"github.com/openshift/api/config/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/dialect"
	"example.com/internal/marks"
	"example.com/netop/internal/control"
)

// privateKey is one that has just been made.
type privateKey struct {
	crypto.Signer

	pem []byte
}

// keyKinds are those of a new CA and of a new certificate. A key that exists stays until it is due.
type keyKinds struct{ ca, leaf v1alpha1.KeyConfig }

func generate(kind v1alpha1.KeyConfig) (_ *privateKey, err error) {
	key := &privateKey{}
	curve := map[v1alpha1.ECDSACurve]elliptic.Curve{
		v1alpha1.ECDSACurveP256: elliptic.P256(), v1alpha1.ECDSACurveP384: elliptic.P384(), v1alpha1.ECDSACurveP521: elliptic.P521(),
	}[kind.ECDSA.Curve]
	switch {
	case kind.Algorithm == v1alpha1.KeyAlgorithmRSA && kind.RSA.KeySize >= 2048 && kind.RSA.KeySize <= 8192:
		key.Signer, err = rsa.GenerateKey(rand.Reader, int(kind.RSA.KeySize))
	case kind.Algorithm == v1alpha1.KeyAlgorithmECDSA && curve != nil:
		key.Signer, err = ecdsa.GenerateKey(curve, rand.Reader)
	default:
		err = fmt.Errorf("PKI/cluster asks for a key that is neither RSA of 2048 to 8192 bits nor ECDSA on P256, P384 or P521: %+v", kind)
	}
	if err == nil {
		key.pem, err = keyutil.MarshalPrivateKeyToPEM(key.Signer)
	}
	return key, err
}

// wantedKinds follows PKI/cluster under the feature gate ConfigurablePKI.
func wantedKinds(ctx context.Context, env *control.Env) (keyKinds, error) {
	usual := v1alpha1.KeyConfig{Algorithm: v1alpha1.KeyAlgorithmRSA, RSA: v1alpha1.RSAKeyConfig{KeySize: 2048}}
	gates, err := env.FeatureGates(ctx)
	if !slices.Contains(gates, dialect.ConfigurablePKI) {
		return keyKinds{usual, usual}, err
	}
	stored, policy := &unstructured.Unstructured{}, v1alpha1.PKI{}
	stored.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("PKI"))
	if err = env.Guest.Get(ctx, client.ObjectKey{Name: marks.Singleton}, stored); err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &policy)
	}
	if err != nil {
		return keyKinds{}, fmt.Errorf("reading PKI/cluster, which says what keys to make: %w", err)
	}
	onCurve := func(curve v1alpha1.ECDSACurve) v1alpha1.KeyConfig {
		return v1alpha1.KeyConfig{Algorithm: v1alpha1.KeyAlgorithmECDSA, ECDSA: v1alpha1.ECDSAKeyConfig{Curve: curve}}
	}
	switch management := policy.Spec.CertificateManagement; management.Mode {
	case v1alpha1.PKICertificateManagementModeUnmanaged:
		return keyKinds{usual, usual}, nil
	case v1alpha1.PKICertificateManagementModeDefault:
		return keyKinds{onCurve(v1alpha1.ECDSACurveP384), onCurve(v1alpha1.ECDSACurveP256)}, nil
	case v1alpha1.PKICertificateManagementModeCustom:
		profile := management.Custom.PKIProfile
		// Each certificate is a server's and a client's at once.
		leaf := stronger(cmp.Or(profile.ServingCertificates.Key, profile.Defaults.Key), cmp.Or(profile.ClientCertificates.Key, profile.Defaults.Key))
		return keyKinds{cmp.Or(profile.SignerCertificates.Key, profile.Defaults.Key), leaf}, nil
	default:
		return keyKinds{}, fmt.Errorf("PKI/cluster has the mode %.80q, which is none of Unmanaged, Default and Custom", management.Mode)
	}
}

// stronger goes by the size of RSA key that each curve is as strong as. On a tie the curve wins.
func stronger(a, b v1alpha1.KeyConfig) v1alpha1.KeyConfig {
	strength := func(kind v1alpha1.KeyConfig) int32 {
		if kind.Algorithm == v1alpha1.KeyAlgorithmRSA {
			return kind.RSA.KeySize
		}
		return 1 + map[v1alpha1.ECDSACurve]int32{v1alpha1.ECDSACurveP256: 3072, v1alpha1.ECDSACurveP384: 7680, v1alpha1.ECDSACurveP521: 15360}[kind.ECDSA.Curve]
	}
	if strength(b) > strength(a) {
		return b
	}
	return a
}
