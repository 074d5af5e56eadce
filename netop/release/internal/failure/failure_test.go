package failure_test

import (
	"errors"
	"fmt"
	"net"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/netop/release/internal/failure"
)

func TestReasonFor(t *testing.T) {
	status := func(code int) error {
		return apierrors.NewGenericServerResponse(code, "", schema.GroupResource{}, "", "", 0, false)
	}
	for _, c := range []struct {
		err    error
		reason string
	}{
		{status(401), "ClusterUnauthorized"},
		{status(403), "ResourceForbidden"},
		{status(404), "ResourceNotFound"},
		{status(409), "ResourceConflict"},
		{status(422), "ResourceInvalid"},
		{status(429), "ClusterOverloaded"},
		{status(500), "ClusterError"},
		{status(503), "ClusterDown"},
		{status(504), "ClusterDown"},
		{apierrors.NewAlreadyExists(schema.GroupResource{}, "a"), "ResourceNotFound"},
		{apierrors.NewServerTimeout(schema.GroupResource{}, "get", 1), "ClusterOverloaded"},
		{&net.OpError{Err: errors.New("refused")}, "ClusterDown"},
		{&meta.NoKindMatchError{}, "ResourceTypeMissing"},
		{errors.New("other"), "Failed"},
	} {
		NewWithT(t).Expect(failure.ReasonFor(fmt.Errorf("wrapped: %w", c.err))).To(Equal("UpdatePayload"+c.reason), "%#v", c.err)
	}
}

func TestSummarize(t *testing.T) {
	g := NewWithT(t)
	absent := func(name string, effect failure.Effect) failure.Obstacle {
		return failure.Obstacle{Reason: failure.OperatorNotAvailable, Operator: name, Message: name + " is absent", Effect: effect}
	}
	refused := failure.Obstacle{Reason: failure.PayloadFailed, Message: "refused", Effect: failure.Fail}
	updating := failure.Obstacle{Reason: failure.OperatorUpdating, Message: "c is updating"}
	summarize := func(obstacles ...failure.Obstacle) failure.Obstacle { return failure.Summarize(obstacles) }

	g.Expect(summarize(absent("a", failure.Fail), refused, refused)).To(Equal(refused))
	g.Expect(summarize(absent("b", failure.None), absent("a", failure.Fail))).To(Equal(
		failure.Obstacle{Reason: "ClusterOperatorsNotAvailable", Message: "cluster operators a, b are not available", Effect: failure.Fail}))
	g.Expect(summarize(refused, updating)).To(Equal(
		failure.Obstacle{Reason: "MultipleErrors", Message: "several tasks are unfinished:\n* c is updating\n* refused", Effect: failure.Fail}))
	g.Expect(summarize(absent("a", failure.Fail), updating).Effect).To(Equal(failure.Fail), "a mere wait must not hide a failure")
}
