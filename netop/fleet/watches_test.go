package fleet_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"example.com/netop"
)

// watchLedger is a transport that knows which watches are open.
type watchLedger struct {
	next http.RoundTripper
	open *sync.Map // of requests
}

func (l watchLedger) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Query().Has("watch") {
		l.open.Store(request, nil)
		context.AfterFunc(request.Context(), func() { l.open.Delete(request) })
	}
	return l.next.RoundTrip(request)
}

var _ = Describe("A settled hosted cluster", func() {
	// 36 kinds are read, and no watch spans two. The other nine keep users' ConfigMaps
	// and Deployments, others' Secrets and the Nodes' heartbeats from being sent.
	const most = 45

	It("holds few watches on the guest, and none of all its Nodes or of others' Secrets", func(ctx SpecContext) {
		var open sync.Map
		aws.operator(management.Connect(), func(o *netop.Options) {
			o.Config = rest.CopyConfig(o.Config)
			o.Config.Wrap(func(next http.RoundTripper) http.RoundTripper { return watchLedger{next, &open} })
		}).Run().Settle(ctx)
		watches := func() (urls []string) {
			for request := range open.Range {
				urls = append(urls, request.(*http.Request).URL.RequestURI())
			}
			return urls
		}
		Eventually(ctx, watches).Should(WithTransform(func(urls []string) int { return len(urls) }, BeNumerically("<=", most)), func() string { return fmt.Sprint(watches()) })
		Expect(watches()).To(HaveEach(Or(Not(MatchRegexp(`/(nodes|secrets|pods|deployments)\?|/v1/configmaps\?`)), ContainSubstring("Selector="))))
	})
})
