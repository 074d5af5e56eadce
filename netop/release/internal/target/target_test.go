package target_test

import (
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/netop/release/internal/target"
)

func TestDesiredUpdate(t *testing.T) {
	status := configv1.ClusterVersionStatus{
		AvailableUpdates: []configv1.Release{{Version: "1.0.1", Image: "offered"}, {Version: "1.0.2", Image: "a"}, {Version: "1.0.2", Image: "b"}},
		History:          []configv1.UpdateHistory{{Version: "1.0.1", Image: "tried"}, {Version: "1.0.0", Image: "earlier"}, {Version: "0.9.0"}},
	}
	for _, c := range []struct {
		update         configv1.Update
		image, problem string
	}{
		{update: configv1.Update{Version: "1.0.1"}, image: "offered"},
		{update: configv1.Update{Version: "1.0.0"}, image: "earlier"},
		{update: configv1.Update{Version: "1.0.1", Image: "own"}, image: "own"},
		{update: configv1.Update{Force: true}, problem: "needs a version or an image"},
		{update: configv1.Update{Version: "v1", Image: "own"}, problem: "not a semantic version"},
		{update: configv1.Update{Version: "1.0.2"}, problem: "several images"},
		{update: configv1.Update{Version: "0.9.0"}, problem: "neither"},
		{update: configv1.Update{Image: "own", Mode: "Preflight"}, problem: "not supported"},
		{update: configv1.Update{Version: "1.0.1", Architecture: "Multi"}, problem: ".architecture"},
	} {
		g := NewWithT(t)
		cv := &configv1.ClusterVersion{ObjectMeta: metav1.ObjectMeta{Name: "version"}, Spec: configv1.ClusterVersionSpec{DesiredUpdate: &c.update}, Status: status}
		before := cv.DeepCopy()
		spec, problems := target.Validate(cv)
		g.Expect(cv).To(Equal(before))
		if c.problem == "" {
			g.Expect(problems).To(BeEmpty())
			g.Expect(spec.DesiredUpdate.Image).To(Equal(c.image))
		} else {
			g.Expect(problems).To(ConsistOf(ContainSubstring(c.problem)))
			g.Expect(spec.DesiredUpdate).To(BeNil())
		}
	}
}

func TestInvalidFieldsAreDropped(t *testing.T) {
	g := NewWithT(t)
	spec, problems := target.Validate(&configv1.ClusterVersion{
		ObjectMeta: metav1.ObjectMeta{Name: "a.b"},
		Spec:       configv1.ClusterVersionSpec{Upstream: ":", ClusterID: "00000000-0000-1000-8000-000000000000", Channel: "fast"},
	})
	g.Expect(problems).To(HaveExactElements(HavePrefix("metadata.name"), HavePrefix("spec.upstream"), HavePrefix("spec.clusterID")))
	g.Expect(spec).To(Equal(configv1.ClusterVersionSpec{Channel: "fast"}))
}

func TestChoose(t *testing.T) {
	type history = []configv1.UpdateHistory
	installing, installed := configv1.UpdateHistory{Image: "local"}, configv1.UpdateHistory{Image: "local", State: configv1.CompletedUpdate}
	next := &configv1.Update{Image: "next"}
	for name, c := range map[string]struct {
		desired     *configv1.Update
		history     history
		local, want string
	}{
		"nothing at all":                 {},
		"an install":                     {local: "local", want: "local"},
		"an install with no local image": {desired: next, want: "next"},
		"an update before the install":   {desired: next, local: "local", want: "local"},
		"an update during the install":   {desired: next, history: history{installing}, local: "local", want: "local"},
		"an update":                      {desired: next, history: history{installed}, local: "local", want: "next"},
		"desiredUpdate removed":          {history: history{{Image: "next"}, installed}, local: "local", want: "next"},
		"a new local release":            {history: history{installed}, local: "newer", want: "newer"},
	} {
		NewWithT(t).Expect(target.Choose(c.desired, c.history, c.local).Image).To(Equal(c.want), name)
	}
}
