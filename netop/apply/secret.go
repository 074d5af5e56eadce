package apply

import (
	"context"
	"encoding/base64"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// secretData is a Secret's content as the server stores it, in base64.
func secretData(secret *unstructured.Unstructured) map[string]string {
	data := map[string]string{}
	for key, value := range fieldsOf(secret, "data") {
		data[key] = fmt.Sprint(value)
	}
	for key, value := range fieldsOf(secret, "stringData") {
		data[key] = base64.StdEncoding.EncodeToString([]byte(fmt.Sprint(value)))
	}
	return data
}

func fieldsOf(object *unstructured.Unstructured, name string) map[string]any {
	fields, _ := object.Object[name].(map[string]any)
	return fields
}

// sameSecretData compares what a Secret's fingerprint leaves out: a stored hash
// of its content could be used to test guesses. For any other kind it is true.
func (i *item) sameSecretData(ctx context.Context) (bool, error) {
	if !i.isSecret() {
		return true, nil
	}
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(i.kind)
	if err := i.cluster.Client.Get(ctx, i.key(), live); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	stored := secretData(live)
	for key, value := range secretData(i.body) {
		if stored[key] != value {
			return false, nil
		}
	}
	return true, nil
}

// secretValues are the values that an API server's complaint must not repeat.
func (i *item) secretValues() (values []string) {
	if !i.isSecret() || i.body == nil {
		return nil
	}
	for _, field := range []string{"data", "stringData"} {
		for _, value := range fieldsOf(i.body, field) {
			values = append(values, fmt.Sprint(value))
		}
	}
	return values
}
