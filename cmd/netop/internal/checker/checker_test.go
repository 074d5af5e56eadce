package checker

import (
	"fmt"
	"net"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/openshift/api/operatorcontrolplane/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestChecker(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Connectivity checker")
}

var epoch = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

var _ = Describe("A check's status", func() {
	var (
		status checkStatus
		minute int
	)
	at := func(minute int) metav1.Time { return metav1.NewTime(epoch.Add(time.Duration(minute) * time.Minute)) }
	// round has a failure with the reason and message, or a success if they are empty.
	round := func(reason, message string) (bool, *event) {
		minute++
		return record(&status, []v1alpha1.LogEntry{{Start: at(minute), Success: reason == "", Reason: reason, Message: message}})
	}
	ofMinutes := func(minutes ...int) OmegaMatcher {
		var each []OmegaMatcher
		for _, m := range minutes {
			each = append(each, HaveField("Start", at(m)))
		}
		return HaveExactElements(each)
	}
	BeforeEach(func() { status, minute = checkStatus{}, 0 })

	It("keeps the newest entries and outages, newest first", func() {
		for range 30 {
			round("TCPConnectError", "refused")
			round("", "")
		}
		Expect(status.Successes).To(ofMinutes(60, 58, 56, 54, 52, 50, 48, 46, 44, 42))
		Expect(status.Failures).To(ofMinutes(59, 57, 55, 53, 51, 49, 47, 45, 43, 41))
		Expect(status.Outages).To(HaveLen(20))
		Expect(status.Outages[0]).To(And(HaveField("Start", at(59)), HaveField("End", at(60)), HaveField("Message", "Reachable again after 1m0s")))
	})

	It("logs how an outage began, whenever the message changed, and how it ended", func() {
		for _, message := range []string{"a", "a", "b", "c", "c", "d", "e", "f"} {
			round("TCPConnectError", message)
		}
		round("", "")
		Expect(status.Outages).To(ConsistOf(And(HaveField("StartLogs", ofMinutes(7, 6, 4, 3, 1)), HaveField("EndLogs", ofMinutes(9, 8, 7, 6, 5)))))
	})

	It("has news only when Reachable changes", func() {
		for _, step := range []struct {
			reason, event string
			changed       bool
			since         int
		}{
			{"", "", true, 1},
			{"", "", false, 1},
			{"TCPConnectError", "ConnectivityOutageDetected", true, 3},
			{"TCPConnectError", "", false, 3},
			{"DNSError", "", true, 3},
			{"", "ConnectivityRestored", true, 6},
		} {
			changed, news := round(step.reason, fmt.Sprint(minute))
			if news == nil {
				news = &event{}
			}
			Expect([]any{changed, news.reason}).To(Equal([]any{step.changed, step.event}), "minute %d", minute)
			Expect(status.Conditions).To(ConsistOf(HaveField("LastTransitionTime", at(step.since))))
		}
	})

	It("does not end an outage for a lookup alone", func() {
		for range 2 {
			record(&status, result{endpoint: "a.test:80", lookup: &step{began: epoch}, connect: &step{began: epoch, err: net.ErrClosed}}.entries("check"))
		}
		Expect(status).To(And(HaveField("Successes", HaveLen(2)), HaveField("Outages", ConsistOf(HaveField("End.Time", BeZero())))))
	})
})

var _ = Describe("Events", func() {
	// flood sends what the queue lets through, and returns how many that were and the time of the last event.
	flood := func(q *eventQueue, count int, apart time.Duration) (sent int, last time.Time) {
		for n := range count {
			last = epoch.Add(time.Duration(n) * apart)
			q.add(event{reason: []string{"Down", "Up"}[n%2], message: fmt.Sprint("number ", n), at: metav1.NewTime(last)}, last)
			sent, q.unsent = sent+len(q.unsent), nil
		}
		return sent, last
	}

	It("all pass at one a second", func() {
		sent, _ := flood(&eventQueue{}, 2000, time.Second)
		Expect(sent).To(Equal(2000))
	})

	It("pause for half an hour after 30 in 30 seconds, and then come as one summary for each reason", func() {
		var q eventQueue
		sent, last := flood(&q, 35, 0)
		Expect(sent).To(Equal(30))
		q.advance(last.Add(30*time.Minute - time.Second))
		Expect(q.unsent).To(BeEmpty())

		later := last.Add(30 * time.Minute)
		q.add(event{reason: "Up", message: "fresh"}, later)
		var messages []string
		for _, e := range q.unsent {
			messages = append(messages, e.reason+": "+e.message)
		}
		Expect(messages).To(Equal([]string{
			"Down: 3 held back since 2026-01-01T00:00:00Z. The latest: number 34",
			"Up: 2 held back since 2026-01-01T00:00:00Z. The latest: number 33",
			"Up: fresh",
		}))
	})

	It("take bounded memory while they cannot be sent", func() {
		var q eventQueue
		for n := range 3 * maxUnsent {
			q.add(event{reason: "Down"}, epoch.Add(time.Duration(n)*time.Hour))
		}
		Expect(q.unsent).To(HaveLen(maxUnsent))
		q.resume()
		Expect(q.unsent[maxUnsent].message).To(HavePrefix("2000 held back"))
	})
})

var _ = It("A target that accepts and stays silent is reachable, within the limit", func(ctx SpecContext) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	defer listener.Close()
	Expect(dial(ctx, listener.Addr().String(), nil, time.Second).entries("check")).To(ConsistOf(HaveField("Success", true)))
}, SpecTimeout(time.Minute))
