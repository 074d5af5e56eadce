package apply_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/marks"
)

var _ = DescribeTable("A mark on a workload that is not sent", func(ctx SpecContext, writer string, appliesIt, stays bool) {
	applier, live := newApplier(), &appsv1.Deployment{}
	actions(applier.Apply(ctx, objects(deployment("server", "old"))))
	Expect(cluster.Client.Get(ctx, key("server"), live)).To(Succeed())
	if appliesIt {
		Expect(cluster.Client.Apply(ctx, apps.Deployment("server", namespace).WithAnnotations(map[string]string{marks.NonCriticalAnnotation: ""}).
			WithSpec(apps.DeploymentSpec().WithSelector(deployment("server", "").Spec.Selector)), client.FieldOwner(writer))).To(Succeed())
	} else {
		patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":{"`+marks.NonCriticalAnnotation+`":""}}}`))
		Expect(cluster.Client.Patch(ctx, live, patch, client.FieldOwner(writer))).To(Succeed())
	}

	actions(applier.Apply(ctx, objects(deployment("server", "new"))))
	after := &appsv1.Deployment{}
	Expect(cluster.Client.Get(ctx, key("server"), after)).To(Succeed())
	_, marked := after.Annotations[marks.NonCriticalAnnotation]
	Expect(marked).To(Equal(stays))
},
	Entry("goes if a backup brought it", "backup", false, false),
	Entry("stays if a part of the same program set it", "test/status", false, true),
	Entry("stays if its writer applies the workload too", "another", true, true),
)
