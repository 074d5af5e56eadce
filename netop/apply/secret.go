package apply

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// foldStringData moves a Secret's stringData into its data, as the server would.
// Nobody would own the keys that the server moved, so none could ever be removed.
func foldStringData(secret *unstructured.Unstructured) error {
	text := fieldsOf(secret, "stringData")
	if text == nil {
		return nil
	}
	data := map[string]any{}
	maps.Copy(data, fieldsOf(secret, "data"))
	for key, value := range text {
		plain, isText := value.(string)
		if !isText && value != nil {
			return fmt.Errorf("stringData.%s is not text: put its value in quotes", key)
		}
		data[key] = base64.StdEncoding.EncodeToString([]byte(plain))
	}
	secret.Object["data"] = data
	delete(secret.Object, "stringData")
	return nil
}

func fieldsOf(object *unstructured.Unstructured, name string) map[string]any {
	fields, _ := object.Object[name].(map[string]any)
	return fields
}

// secretSeen says that a version of a Secret has some data. It is never stored: it could be used to test guesses.
type secretSeen struct {
	resourceVersion string
	data            [sha256.Size]byte
}

func (i *item) seenAs(live metav1.Object) secretSeen {
	return secretSeen{live.GetResourceVersion(), sha256.Sum256(fmt.Appendf(nil, "%q", fieldsOf(i.body, "data")))}
}

func (a *Applier) noteSecret(i *item, live metav1.Object) {
	if i.isSecret() {
		a.secrets.Store(i.Ref, i.seenAs(live))
	}
}

// sameSecretData compares what a Secret's fingerprint leaves out, by a read
// unless this process has seen that version. For any other kind it is true.
func (a *Applier) sameSecretData(ctx context.Context, i *item) (bool, error) {
	if !i.isSecret() {
		return true, nil
	}
	if seen, _ := a.secrets.Load(i.Ref); seen == i.seenAs(i.live) {
		return true, nil
	}
	live := i.empty()
	if err := i.cluster.Client.Get(ctx, i.key(), live); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	stored := fieldsOf(live, "data")
	for key, value := range fieldsOf(i.body, "data") {
		if fmt.Sprint(stored[key]) != fmt.Sprint(value) {
			return false, nil
		}
	}
	a.noteSecret(i, live)
	return true, nil
}

// secretValues are the values that an API server's complaint must not repeat.
func (i *item) secretValues() (values []string) {
	if !i.isSecret() || i.body == nil {
		return nil
	}
	for _, fields := range []map[string]any{fieldsOf(i.body, "data"), fieldsOf(i.given, "stringData")} {
		for _, value := range fields {
			values = append(values, fmt.Sprint(value))
		}
	}
	return values
}
