package apply_test

import (
	"context"
	"encoding/json"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/netop/apply"
)

// storedSet is what was applied, the metadata that a server then had, and the fingerprints that were stored.
type storedSet struct {
	Objects      []*unstructured.Unstructured   `json:"objects"`
	Live         []metav1.PartialObjectMetadata `json:"live"`
	Fingerprints map[string][]byte              `json:"fingerprints"`
}

// replay lists saved metadata, since no API server can be made to repeat a UID.
type replay struct {
	client.Client

	live []metav1.PartialObjectMetadata
}

func (r replay) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	list.(*metav1.PartialObjectMetadataList).Items = r.live
	return nil
}

// The files are never edited: a release that cannot read one would apply every object again.
// They are compact JSON, because the bytes of managedFields are hashed.
var _ = DescribeTable("Stored fingerprints still spare every write", func(ctx SpecContext, file string) {
	text, err := os.ReadFile(file)
	Expect(err).NotTo(HaveOccurred())
	var stored storedSet
	Expect(json.Unmarshal(text, &stored)).To(Succeed())
	Expect(cluster.Client.Apply(ctx, core.ConfigMap("fingerprints", namespace).WithBinaryData(stored.Fingerprints), client.FieldOwner(manager))).To(Succeed())

	applier, err := apply.New(replay{direct, stored.Live}, apply.Options{FieldManager: manager, Fingerprints: key("fingerprints")})
	Expect(err).NotTo(HaveOccurred())
	Expect(actions(applier.Apply(ctx, stored.Objects))).To(HaveExactElements(apply.Unchanged, apply.Unchanged))
	Expect(connection.Writes()).To(BeEmpty())
},
	Entry(nil, "testdata/stored/v1.json"),
)
