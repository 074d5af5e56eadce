package nodeidentity

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"

	"example.com/netop/internal/operand/build"
	"example.com/netop/internal/rollout"
	"example.com/netop/render"
)

const (
	hostNetworkSCC = "hostnetwork-v2"
	// graceSeconds lets the webhook outlast the API server of a node that shuts down.
	graceSeconds = 200
)

// standalone runs a server beside each API server, which calls it over loopback.
func standalone(in *render.Input) []any {
	const sccRole = "system:openshift:scc:" + hostNetworkSCC
	// An address, since a listener and a client can resolve localhost differently.
	loopback := "127.0.0.1"
	if build.ServicesAreIPv6(&in.Spec) {
		loopback = "::1"
	}
	// The bootstrap machine's API server has no webhook beside it.
	live := in.Live.DaemonSets[name]
	ready := !in.Cluster.Bootstrapping && live != nil && !rollout.DaemonSetRolling(live)
	return []any{
		rbac.RoleBinding(sccRole, namespace).WithRoleRef(build.RoleRef("ClusterRole", sccRole)).WithSubjects(build.Account(name, namespace)),
		config(namespace),
		build.OperatorPKI(name, namespace, loopback),
		webhooks(in, loopback, in.Cluster.NodeIdentityCA, ready),
		daemonSet(in, loopback),
	}
}

func daemonSet(in *render.Input, loopback string) *apps.DaemonSetApplyConfiguration {
	launch := launcher{
		image:   in.Release.Images.OVN,
		command: build.Script(name, script),
		apiFlag: "--k8s-apiserver=" + in.Cluster.APIServer.URL(),
		tls:     build.TLSOf(in),
	}
	ds := build.DaemonSet(name, namespace, "Approves the network daemons' certificates, and checks what they write", build.App(name),
		template(hostNetworkSCC, build.SecretVolume(certVolume, name+"-cert"), core.PodSpec().
			WithServiceAccountName(name).
			WithHostNetwork(true).
			WithDNSPolicy(corev1.DNSDefault).
			WithPriorityClassName("system-node-critical").
			WithNodeSelector(build.Labels{build.MasterRole: "", "beta.kubernetes.io/os": "linux"}).
			WithTolerations(build.Tolerate("")).
			WithTerminationGracePeriodSeconds(graceSeconds).
			WithContainers(
				launch.webhook(loopback).
					WithArgs(fmt.Sprintf("--wait-for-kubernetes-api=%ds", graceSeconds)).
					WithEnv(build.FieldEnv("KUBERNETES_NODE_NAME", "spec.nodeName")),
				launch.approver("4"))))
	// The old and the new pod share the port, so that an API server is never without a webhook.
	ds.Spec.UpdateStrategy.RollingUpdate.WithMaxSurge(intstr.FromString("100%")).WithMaxUnavailable(intstr.FromInt32(0))
	return ds
}
