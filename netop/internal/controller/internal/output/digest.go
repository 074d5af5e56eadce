package output

import (
	"crypto/sha256"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/watchcache"
)

// No real ConfigMap has a key with a slash.
const digestKey = "/digest"

// Digest stands for a long text.
type Digest [sha256.Size]byte

// DigestOf returns the digest of a text.
func DigestOf(text string) Digest { return sha256.Sum256([]byte(text)) }

// DigestOnly is a view of ConfigMaps that keeps the digest of one key, and no data.
func DigestOnly(key string) watchcache.View {
	return watchcache.View{Name: "digest of " + key, Trim: func(object client.Object) {
		if configMap, ok := object.(*corev1.ConfigMap); ok {
			digest := DigestAt(configMap, key)
			configMap.Data, configMap.BinaryData = nil, map[string][]byte{digestKey: digest[:]}
			delete(configMap.Annotations, corev1.LastAppliedConfigAnnotation) // another copy of the data
		}
	}}
}

// DigestAt returns the digest of one key, whether or not the ConfigMap was read with [DigestOnly].
func DigestAt(configMap *corev1.ConfigMap, key string) Digest {
	if digest, ok := configMap.BinaryData[digestKey]; ok {
		return Digest(digest)
	}
	return DigestOf(configMap.Data[key])
}
