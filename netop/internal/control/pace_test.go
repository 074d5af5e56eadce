package control

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"example.com/internal/limit"
)

func TestPace(t *testing.T) {
	for name, c := range map[string]struct {
		length, gap time.Duration
		// The second hour has so many runs.
		least, most int
	}{
		"light runs without end come every two seconds": {time.Millisecond, 0, 1799, 1801},
		"heavy ones get a quarter of the time":          {5 * time.Second, 0, 179, 181},
		"a run every three seconds never waits":         {0, 3 * time.Second, 1200, 1200},
		"nor do those that hang":                        {runLimit, 0, 20, 20},
	} {
		t.Run(name, func(t *testing.T) {
			pace, start, runs := pacer{rate: limit.For(true).Runs}, time.Unix(1, 0), 0
			for now := start; now.Sub(start) < 2*time.Hour; {
				if now.Sub(start) >= time.Hour {
					runs++
				}
				ended := now.Add(c.length)
				rest := pace.after(now, ended)
				if now.Sub(start) < 200*time.Millisecond {
					NewWithT(t).Expect(rest).To(BeZero(), "the burst")
				}
				now = ended.Add(max(rest, c.gap))
			}
			NewWithT(t).Expect(runs).To(And(BeNumerically(">=", c.least), BeNumerically("<=", c.most)))
		})
	}
}
