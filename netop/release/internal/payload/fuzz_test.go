package payload_test

import (
	"testing"
	"testing/fstest"

	"example.com/netop/release/internal/payload"
)

func FuzzLoad(f *testing.F) {
	const metadata = `{"kind":"cincinnati-metadata-v0","version":"4.22.0","metadata":{"url":"https://example.test","n":1}}`
	const images = "apiVersion: image.openshift.io/v1\nkind: ImageStream\nmetadata: {name: 4.22.0}\nspec: {tags: [{name: cli, from: {kind: DockerImage, name: x}}]}"
	f.Add(metadata, images, `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: "{{.Images.cli}}"
  annotations:
    include.release.openshift.io/p: "true"
    release.openshift.io/feature-gate: A,-B
    release.openshift.io/major-version: "4,-3"
    capability.openshift.io/name: A+B
---
# nothing
---
{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a", "namespace": "b"}}`)
	f.Add(metadata, images, "\ufeff"+`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"},"spec":{"n":1.5}}`+"\r\n")

	f.Fuzz(func(t *testing.T, metadata, images, manifests string) {
		p, err := payload.Load(fstest.MapFS{
			"release-manifests/release-metadata": {Data: []byte(metadata)},
			"release-manifests/image-references": {Data: []byte(images)},
			"manifests/a.yaml":                   {Data: []byte(manifests)},
		}, "image", "p")
		if err != nil {
			return
		}
		for _, m := range p.Manifests {
			object := m.Object.DeepCopy()
			applied := payload.ID{Group: object.GroupVersionKind().Group, Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
			if m.Name == "" || m.Kind == "" || m.ID != applied {
				t.Errorf("filters see %#v, but %#v would be applied", m.ID, applied)
			}
		}
		for _, m := range p.Select(payload.Filter{Profile: "p", EnabledGates: []string{"A"}}).Manifests {
			if m.Annotations["include.release.openshift.io/p"] != "true" {
				t.Errorf("%s is selected without being included", m.ID)
			}
		}
	})
}
