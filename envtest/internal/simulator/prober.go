package simulator

import (
	"context"
	"slices"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Prober is the Job with which the network operator finds the hosts' MTU.
func Prober() Key { return Key{Job, "openshift-network-operator", "mtu-prober"} }

// answerProber ends each such Job once, with a result or a failure.
func (s *Simulator) answerProber(ctx context.Context, key Key) error {
	r, prober := s.rolloutOf(key), &batchv1.Job{}
	if err := s.Client.Get(ctx, key.object(), prober); err != nil {
		return err
	}
	r.attach(prober.UID)
	nodes, err := s.nodes(ctx)
	if err != nil || r.written != nil || !slices.ContainsFunc(nodes, func(n corev1.Node) bool { return !isDown(&n) }) {
		return err
	}
	switch r.order {
	case Finish, Step:
		result := applycorev1.ConfigMap("mtu", key.Namespace).WithData(map[string]string{"mtu": strconv.Itoa(s.HostMTU)})
		if err := s.Client.Apply(ctx, result, client.FieldOwner(key.Name), client.ForceOwnership); err != nil {
			return err
		}
		r.written = s.HostMTU
	case Fail:
		if s.KubeletsOnly { // its pod crashes, and the Job's status is the controller manager's
			return nil
		}
		status := batchv1.JobStatus{StartTime: new(metav1.Now())}
		failJob(&status)
		return writeStatus(ctx, s.Client, r, prober, &prober.Status, status)
	}
	return nil
}
