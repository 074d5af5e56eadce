package history_test

import (
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	operv1 "github.com/openshift/api/operator/v1"
	"sigs.k8s.io/yaml"

	"example.com/netop/history"
)

func raw(config string) *operv1.NetworkSpec {
	return &operv1.NetworkSpec{AdditionalNetworks: []operv1.AdditionalNetworkDefinition{{Name: "lab", Type: "Raw", RawCNIConfig: config}}}
}

// The files of testdata are never edited.
func TestTheStoredLogOpensWholeAndGoesOn(t *testing.T) {
	g := NewWithT(t)
	text, err := os.ReadFile("testdata/v1.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	var stored struct{ Data map[string]string }
	g.Expect(yaml.Unmarshal(text, &stored)).To(Succeed())
	log, err := history.Decode(stored.Data)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(log.Encode()[history.Key]).To(MatchJSON(stored.Data["v1"]))
	g.Expect(log.HostMTU).To(BeEquivalentTo(9000))
	g.Expect(log.Latest()).To(And(HaveField("Manager", "kubectl-patch"), HaveField("Time.Time", BeTemporally("==", time.Date(2026, 12, 2, 9, 30, 0, 0, time.UTC)))))
	g.Expect(log.With(history.Revision{Spec: raw("{}")}).Latest().Number).To(Equal(13))

	g.Expect(history.Decode(map[string]string{history.Key: "{"})).Error().To(MatchError(ContainSubstring("applied-history")))
}

func TestTheLogIsBounded(t *testing.T) {
	g := NewWithT(t)
	sized := func(n int) history.Revision { return history.Revision{Spec: raw("{}" + strings.Repeat(" ", n))} }
	kept := func(log history.Log) (numbers []int) {
		g.Expect(len(log.Encode()[history.Key])).To(BeNumerically("<=", 256<<10))
		g.Expect(log.Revisions).To(HaveLen(10))
		for _, revision := range log.Revisions {
			if revision.Spec != nil {
				numbers = append(numbers, revision.Number)
			}
		}
		return numbers
	}
	var log history.Log
	for range 12 {
		log = log.With(sized(0))
	}
	g.Expect(kept(log.With(sized(300 << 10)))).To(Equal([]int{4, 5, 6, 7, 8, 9, 10, 11, 12}))
	g.Expect(kept(log.With(sized(100 << 10)).With(sized(100 << 10)).With(sized(100 << 10)))).To(Equal([]int{14, 15}))
	g.Expect(kept(log)).To(Equal([]int{3, 4, 5, 6, 7, 8, 9, 10, 11, 12}))
}

func TestAFinishedMigrationsMTUOutlastsItsRevision(t *testing.T) {
	g := NewWithT(t)
	migrating := &operv1.NetworkSpec{Migration: &operv1.NetworkMigration{MTU: &operv1.MTUMigration{Machine: &operv1.MTUMigrationValues{To: new(uint32(9000))}}}}
	log := history.Log{}.With(history.Revision{Spec: migrating})
	g.Expect(log.HostMTU).To(BeZero())
	for range 11 {
		log = log.With(history.Revision{Spec: raw("{}")})
	}
	g.Expect(log.HostMTU).To(BeEquivalentTo(9000))
}

func TestCredentialsAreNotKept(t *testing.T) {
	g := NewWithT(t)
	const plain = `{ "type": "macvlan", "master": "eth1", "mtu": 9000, "ipam": {"type": "static", "addresses": [{"address": "10.1.1.7/24"}]} }`
	for config, want := range map[string]string{
		plain: plain,
		`{"type":"x","vlan":12345678901234567890,"auth":{"pw":"hunter2"},"more":["hunter2"]}`: `{"auth":{"pw":"***"},"more":["***"],"type":"x","vlan":12345678901234567890}`,
		`{"name":"https://me:hunter2@example.test"}`:                                          `{"name":"***"}`,
		`{} hunter2`: "***",
	} {
		spec := raw(config)
		spec.UnsupportedConfigOverrides.Raw = []byte(`{"token":"hunter2"}`)
		log := history.Log{}.With(history.Revision{Spec: spec})
		g.Expect(log.Latest().Spec).To(Equal(raw(want)))
		g.Expect(spec.AdditionalNetworks[0].RawCNIConfig).To(Equal(config))
	}
}
