package envtest_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/envtest/match"
)

var _ = DescribeTable("the ClusterOperator contract", func(spoil func(*configv1.ClusterOperatorStatus), breach string) {
	operator := &configv1.ClusterOperator{Status: configv1.ClusterOperatorStatus{
		Versions:       []configv1.OperandVersion{{Name: "operator", Version: "1"}},
		RelatedObjects: []configv1.ObjectReference{{Resource: "namespaces", Name: "shop"}},
		Conditions: []configv1.ClusterOperatorStatusCondition{
			{Type: "Available", Status: "True", LastTransitionTime: metav1.Now()},
			{Type: "Progressing", Status: "False", LastTransitionTime: metav1.Now()},
			{Type: "Degraded", Status: "True", Reason: "Sync_Failed", Message: "why", LastTransitionTime: metav1.Now()},
		},
	}}
	Expect(operator).To(match.MeetClusterOperatorContract())
	spoil(&operator.Status)
	Expect(operator).NotTo(match.MeetClusterOperatorContract())
	Expect(match.MeetClusterOperatorContract().FailureMessage(operator)).To(ContainSubstring(breach))
},
	Entry(nil, func(s *configv1.ClusterOperatorStatus) { s.Conditions = s.Conditions[:2] }, "no Degraded condition"),
	Entry(nil, func(s *configv1.ClusterOperatorStatus) { s.Conditions = append(s.Conditions, s.Conditions[0]) }, "Available twice"),
	Entry(nil, func(s *configv1.ClusterOperatorStatus) { s.Conditions[0].Status = "true" }, `Available is "true"`),
	Entry(nil, func(s *configv1.ClusterOperatorStatus) { s.Conditions[1].LastTransitionTime.Reset() }, "no transition time"),
	Entry(nil, func(s *configv1.ClusterOperatorStatus) { s.Conditions[2].Reason = "sync failed" }, "CamelCase"),
	Entry(nil, func(s *configv1.ClusterOperatorStatus) { s.Conditions[2].Message = "" }, "Degraded=True lacks"),
	Entry(nil, func(s *configv1.ClusterOperatorStatus) { s.Versions[0].Name = "shop" }, "without a version named operator"),
	Entry(nil, func(s *configv1.ClusterOperatorStatus) { s.RelatedObjects = nil }, "no related objects"),
	Entry(nil, func(s *configv1.ClusterOperatorStatus) { s.RelatedObjects[0].Resource = "Namespace" }, "want such as deployments"),
)
