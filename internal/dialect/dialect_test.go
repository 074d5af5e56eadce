package dialect_test

import (
	"cmp"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"

	"example.com/internal/dialect"
	"example.com/internal/testing/suite"
)

func TestMain(m *testing.M) { suite.Main(m) }

func TestEachRowIsFoundByItsNamesAndFollowsTheOneBefore(t *testing.T) {
	g, rows := NewWithT(t), dialect.All()
	for i, row := range rows {
		for _, version := range []string{row.Name, row.Name + ".7", "v" + cmp.Or(row.Alias, row.Name) + ".0-0.nightly-2026-01-02-030405"} {
			found, ok := dialect.Lookup(version)
			g.Expect(ok).To(BeTrue(), version)
			g.Expect(found).To(Equal(row), version)
		}
		for j, other := range rows {
			g.Expect(dialect.CheckStep("it", row.Name+".3", other.Name+".0") == nil).To(Equal(max(i-j, j-i) <= 1), "%s to %s", row.Name, other.Name)
		}
	}
}

func TestOtherVersionsGetTheNearestRow(t *testing.T) {
	rows := dialect.All()
	oldest, newest := rows[0].Name, rows[len(rows)-1].Name
	for version, nearest := range map[string]string{
		"4.2.2": oldest, "4.40.0": newest, "5.22.0": newest, "5.18446744073709551615.0": newest, "0.0.1-snapshot": dialect.Usual, "latest": dialect.Usual, "": dialect.Usual,
	} {
		found, ok := dialect.Lookup(version)
		if ok || found.Name != nearest {
			t.Errorf("%q: got %s, %t; want %s, false", version, found.Name, ok, nearest)
		}
	}
}

func TestASkippedMinorIsNamed(t *testing.T) {
	g := NewWithT(t)
	g.Expect(dialect.CheckStep("it", "4.21.3", "4.23.0")).To(MatchError("it runs 4.21.3, and going to 4.23.0 would skip a minor release: go to 4.22 first, and let that finish"))
	g.Expect(dialect.CheckStep("it", "4.22.3", "5.1.0")).To(MatchError(ContainSubstring("go to 5.0 first")))
	g.Expect(dialect.CheckStep("it", "5.0.1", "4.20.0")).To(MatchError(ContainSubstring("go to 4.22 first")))
	g.Expect(dialect.CheckStep("it", "4.23.1", "5.0.0")).To(Succeed())
	g.Expect(dialect.CheckStep("it", "", "5.0.0")).To(Succeed())
}

func TestGatesFollowTheRow(t *testing.T) {
	type gates = []configv1.FeatureGateName
	for _, c := range []struct {
		release           string
		enabled, disabled gates
		gate              configv1.FeatureGateName
		on                bool
	}{
		{"4.21", gates{dialect.EVPN}, nil, dialect.EVPN, false},
		{"4.22", nil, nil, dialect.EVPN, false},
		{"4.22", gates{dialect.EVPN}, nil, dialect.EVPN, true},
		{"5.0", nil, nil, dialect.EVPN, true},
		{"5.0", nil, gates{dialect.EVPN}, dialect.EVPN, false},
		{"4.21", nil, gates{dialect.NetworkSegmentation}, dialect.NetworkSegmentation, false},
		{"4.22", nil, gates{dialect.NetworkSegmentation}, dialect.NetworkSegmentation, true},
		{"4.20", gates{"AnEmbeddersOwn"}, nil, "AnEmbeddersOwn", true},
	} {
		g, row := NewWithT(t), dialect.Of(c.release)
		on := row.Gates(c.enabled, c.disabled)
		g.Expect(slices.Contains(on, c.gate)).To(Equal(c.on), "%+v", c)
		g.Expect(row.Gates(on, row.TurnedOff(on))).To(Equal(on), "a snapshot's gates must stay as they are in a render: %+v", c)
	}
}
