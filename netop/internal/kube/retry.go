package kube

import "k8s.io/client-go/util/retry"

// Retry makes a few quick attempts, for as long as again accepts the error, and returns the
// last one's. client-go's own function returns nil for an attempt that timed out or was cancelled.
func Retry(again func(error) bool, attempt func() error) (last error) {
	_ = retry.OnError(retry.DefaultRetry, again, func() error {
		last = attempt()
		return last
	})
	return last
}
