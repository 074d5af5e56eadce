package config_test

import (
	"errors"
	"flag"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"pgregory.net/rapid"

	"example.com/netop/config"
)

// check is seeded, unless -rapid.seed says otherwise.
func check(t *testing.T, property func(*rapid.T, Gomega)) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		NewWithT(t).Expect(seed.Set("1")).To(Succeed())
	}
	rapid.Check(t, func(t *rapid.T) { property(t, NewWithT(t)) })
}

// soundSpec combines edits that are valid in any combination.
func soundSpec(t *rapid.T) *operv1.NetworkSpec {
	return spec(rapid.SliceOfN(rapid.SampledFrom([]string{
		dual, only6, ipv6First, calico, `{defaultNetwork: {type: ovnkubernetes}}`, `{deployKubeProxy: true}`,
		windows, toJumbo, ovn(`mtu: 1400`), ovn(`ipsecConfig: {mode: External}`), ovn(`hybridOverlayConfig: {}`),
		ovn(`policyAuditConfig: {rateLimit: 5}`), macvlan(`mode: bridge, ipamConfig: {type: static}`),
		static(`addresses: [{address: 10.1.1.1/24}]`), proxy(`bindAddress: "::"`),
	}), 0, 6).Draw(t, "edits")...)
}

// damage sets a few of the fields under value, at any depth, to awkward values.
func damage(t *rapid.T, value reflect.Value, odds int) {
	hit := rapid.IntRange(0, odds).Draw(t, "roll") == odds/2
	switch value.Kind() {
	case reflect.Struct:
		for _, field := range value.Fields() {
			if field.CanSet() {
				damage(t, field, odds)
			}
		}
	case reflect.Pointer:
		if hit && value.IsNil() {
			value.Set(reflect.New(value.Type().Elem()))
		} else if hit {
			value.SetZero()
		}
		if !value.IsNil() {
			damage(t, value.Elem(), odds)
		}
	case reflect.Slice:
		if hit {
			resized := reflect.MakeSlice(value.Type(), 3, 3)
			reflect.Copy(resized, value)
			value.Set(resized.Slice(0, rapid.IntRange(0, 3).Draw(t, "length")))
		}
		for i := range value.Len() {
			damage(t, value.Index(i), odds)
		}
	case reflect.String:
		if hit {
			value.SetString(rapid.SampledFrom([]string{"", "0.0.0.0/0", "::/0", "10.8.0.0/32", "fd10::/128", "10.8.0.0", "Raw", "\xff\n"}).Draw(t, "text"))
		}
	case reflect.Uint32:
		if hit {
			value.SetUint(rapid.SampledFrom([]uint64{0, 1, 30, 64, 129, 1280, 1<<32 - 1}).Draw(t, "number"))
		}
	}
}

func damagedSpec(t *rapid.T) *operv1.NetworkSpec {
	s := soundSpec(t)
	damage(t, reflect.ValueOf(s).Elem(), rapid.IntRange(4, 60).Draw(t, "odds"))
	return s
}

func TestAnyInputGetsAnAnswerAndIsLeftUntouched(t *testing.T) {
	check(t, func(t *rapid.T, g Gomega) {
		for range 10 {
			in := config.Input{
				Spec:        rapid.OneOf(rapid.Custom(soundSpec), rapid.Custom(damagedSpec)).Draw(t, "spec"),
				Previous:    rapid.OneOf(rapid.Custom(damagedSpec), rapid.Just[*operv1.NetworkSpec](nil)).Draw(t, "previous"),
				Cluster:     rapid.SampledFrom([]*configv1.NetworkSpec{nil, nil, {}, clusterSpec(ipv6First)}).Draw(t, "cluster"),
				Environment: noOverlayGate(rapid.SampledFrom([]int{1500, 1500, 0, -1, 1 << 30}).Draw(t, "hostMTU")),
			}
			before := config.Input{Spec: in.Spec.DeepCopy(), Previous: in.Previous.DeepCopy(), Cluster: in.Cluster.DeepCopy(), Environment: in.Environment}

			config.NeedsHostMTU(in.Spec, in.Previous, in.Environment)
			early := config.Validate(config.Merge(in.Spec, in.Cluster), in.Environment)
			result, err := config.Resolve(in)
			_, again := config.Resolve(in)
			g.Expect(fmt.Sprint(again)).To(Equal(fmt.Sprint(err)))

			if refusal, ok := errors.AsType[*config.Error](err); ok {
				g.Expect(refusal.Problems).To(HaveEach(And(HaveField("Field", HavePrefix("spec.")), HaveField("Message", Not(ContainSubstring("%!"))))))
			} else {
				g.Expect(errors.Join(err, early)).To(Succeed())
				damage(t, reflect.ValueOf(result.Spec).Elem(), 3) // shows in the input, if memory is shared
			}
			g.Expect(in).To(Equal(before))
		}
	})
}

func TestResolvingAResultChangesNothing(t *testing.T) {
	check(t, func(t *rapid.T, g Gomega) {
		first, err := config.Resolve(install(soundSpec(t)))
		g.Expect(err).NotTo(HaveOccurred())
		second, err := config.Resolve(config.Input{Spec: first.Spec, Previous: first.Spec})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(second.Spec).To(Equal(first.Spec))
	})
}

func TestOverlapIsFoundAsByComparingEveryPair(t *testing.T) {
	check(t, func(t *rapid.T, g Gomega) {
		prefixes := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) netip.Prefix {
			return netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 0, rapid.Byte().Draw(t, "octet"), 1}), rapid.IntRange(19, 26).Draw(t, "length"))
		}), 1, 6).Draw(t, "ranges")
		s, overlap := spec(calico, pods(``)), false
		for i, prefix := range prefixes {
			s.ClusterNetwork = append(s.ClusterNetwork, operv1.ClusterNetworkEntry{CIDR: prefix.String()})
			overlap = overlap || slices.ContainsFunc(prefixes[:i], prefix.Overlaps)
		}
		g.Expect(config.Validate(s, config.Environment{}) != nil).To(Equal(overlap))
	})
}

func BenchmarkResolve(b *testing.B) {
	for _, size := range []int{1, 1000, 10000} {
		s := spec(pods(``))
		for i := range size {
			s.ClusterNetwork = append(s.ClusterNetwork, operv1.ClusterNetworkEntry{CIDR: fmt.Sprintf("11.%d.%d.0/24", i/256, i%256), HostPrefix: 26})
			s.AdditionalNetworks = append(s.AdditionalNetworks, operv1.AdditionalNetworkDefinition{
				Type: "Raw", Name: fmt.Sprint("net-", i), RawCNIConfig: `{"type": "bridge"}`,
			})
		}
		b.Run(fmt.Sprint(size, " pod ranges and additional networks"), func(b *testing.B) {
			for b.Loop() {
				if _, err := config.Resolve(change(s, s)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
