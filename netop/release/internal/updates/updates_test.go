package updates_test

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"example.com/netop/release/internal/updates"
)

const (
	clusterID = "00000000-0000-4000-8000-000000000001"
	nodes     = `"nodes": [{"version": "4.22.0", "payload": "a"}, {"version": "4.22.1", "payload": "b"}]`
)

func queryOf(upstream string) updates.Query {
	return updates.Query{Upstream: upstream, ClusterID: clusterID, Architecture: "arm64", Channel: "fast", Version: "4.22.0"}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func answer(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
}

func TestRequest(t *testing.T) {
	g, requests := NewWithT(t), make(chan *http.Request, 1)
	query := queryOf(serve(t, func(_ http.ResponseWriter, r *http.Request) { requests <- r }) + "/graph?token=x")
	query.Channel = "a&id=b"
	updates.Fetch(t.Context(), query, nil)
	request := <-requests
	g.Expect(request.RequestURI).To(Equal("/graph?arch=arm64&channel=a%26id%3Db&id=" + clusterID + "&token=x&version=4.22.0"))
	g.Expect(request.Header.Get("Accept")).To(Equal("application/json"))
}

func TestReasonsInOrder(t *testing.T) {
	var query updates.Query
	hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	from := func(handler http.HandlerFunc) func() {
		return func() { query.Upstream = serve(t, handler) + "?token=hunter2" }
	}
	for _, step := range []struct {
		change func()
		reason string
	}{
		{func() {}, "NoUpstream"},
		{func() { query.Upstream = "file:///graph" }, "InvalidURI"},
		{from(hangUp), "InvalidID"},
		{func() { query.ClusterID = clusterID }, "NoArchitecture"},
		{func() { query.Architecture = "multi" }, "NoCurrentVersion"},
		{func() { query.Version = "4" }, "NoChannel"},
		{func() { query.Channel = "fast" }, "InvalidCurrentVersion"},
		{func() { query.Version = "4.22.0" }, "RemoteFailed"},
		{from(http.NotFound), "ResponseFailed"},
		{from(answer("{" + nodes + "}" + strings.Repeat(" ", 16<<20))), "ResponseFailed"},
		{from(answer("<html>")), "ResponseInvalid"},
		{from(answer("{}")), "VersionNotFound"},
		{from(answer("{" + nodes + "}")), ""},
	} {
		step.change()
		NewWithT(t).Expect(updates.Fetch(t.Context(), query, nil).Retrieved).To(And(HaveField("Reason", step.reason), HaveField("Message", Not(ContainSubstring("hunter2")))))
	}
}

func TestTrustedRoots(t *testing.T) {
	g, server := NewWithT(t), httptest.NewUnstartedServer(answer("{"+nodes+"}"))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	messageWith := func(roots string) string {
		query := queryOf(server.URL)
		query.Route.Roots = roots
		return updates.Fetch(t.Context(), query, nil).Retrieved.Message
	}
	g.Expect(messageWith("")).To(ContainSubstring("x509"))
	g.Expect(messageWith("text")).To(ContainSubstring("holds no certificate"))
	g.Expect(messageWith(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))).To(BeEmpty())
}

func TestRisks(t *testing.T) {
	evaluate := func(_ context.Context, query string) (bool, error) {
		if query == "broken" {
			return false, errors.New("no data")
		}
		return query == "yes", nil
	}
	// Each risk is its name and its rules: Always, or a query.
	for risks, want := range map[string]string{
		"A no":             "True AsExpected",
		"A no Always":      "True AsExpected",
		"A Always no":      "False A",
		"A broken yes":     "False A",
		"A no, B yes":      "False B",
		"A broken, B no":   "Unknown EvaluationFailed",
		"A broken, B yes":  "False MultipleReasons",
		"A yes, B yes":     "False MultipleReasons",
		"not-a-reason yes": "False ExposedToRisks",
	} {
		var encoded []string
		for risk := range strings.SplitSeq(risks, ",") {
			words := strings.Fields(risk)
			var rules []string
			for _, word := range words[1:] {
				if word == "Always" {
					rules = append(rules, `{"type": "Always"}`)
				} else {
					rules = append(rules, fmt.Sprintf(`{"type": "PromQL", "promql": {"promql": %q}}`, word))
				}
			}
			encoded = append(encoded, fmt.Sprintf(`{"url": "https://example.test", "name": %q, "message": "m", "matchingRules": [%s]}`, words[0], strings.Join(rules, ",")))
		}
		graph := `{` + nodes + `, "conditionalEdges": [{"edges": [{"from": "4.22.0", "to": "4.22.1"}], "risks": [` + strings.Join(encoded, ",") + `]}]}`
		g, result := NewWithT(t), updates.Fetch(t.Context(), queryOf(serve(t, answer(graph))), evaluate)
		verdict := result.Conditional[0].Conditions[0]
		g.Expect(fmt.Sprint(verdict.Status, " ", verdict.Reason)).To(Equal(want), risks)
		g.Expect(result.Available).To(HaveLen(strings.Count(want, "True")), risks)
	}
}
