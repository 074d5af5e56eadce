package cloudnetwork

import (
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

func standalone(in *render.Input, out *render.Builder) {
	const (
		secret      = "cloud-credentials" //nolint:gosec // a name
		trustedCA   = "trusted-ca"
		tokenVolume = "bound-sa-token"
		masterRole  = "node-role.kubernetes.io/master"
	)
	config := core.ConfigMap(cloudConfig, namespace).WithData(in.Cluster.CloudConfig)
	proxy := in.Cluster.Proxy
	workload := deployment(config, secret, controller(in, secret, tokenVolume).
		WithCommand(program).
		WithEnv(build.FieldEnv("CONTROLLER_NAMESPACE", "metadata.namespace")).
		WithEnv(build.ProxyEnv(proxy.HTTPProxy, proxy.HTTPSProxy, proxy.NoProxy)...).
		WithVolumeMounts(build.Mount(trustedCA, "/etc/pki/ca-trust/extracted/pem").WithReadOnly(true)))

	trust := build.ConfigMapVolume(trustedCA, trustedCA)
	trust.ConfigMap.WithItems(core.KeyToPath().WithKey("ca-bundle.crt").WithPath("tls-ca-bundle.pem"))
	// A cloud with workload identity exchanges this token for credentials.
	token := core.Volume().WithName(tokenVolume).WithProjected(core.ProjectedVolumeSource().WithSources(
		core.VolumeProjection().WithServiceAccountToken(core.ServiceAccountTokenProjection().WithPath("token").WithAudience("openshift"))))
	pod := workload.Spec.Template.Spec.
		WithServiceAccountName(name).
		WithPriorityClassName("system-cluster-critical").
		WithTolerations(build.Tolerate(masterRole).WithEffect(corev1.TaintEffectNoSchedule)).
		WithVolumes(trust, token)
	if in.Cluster.ControlPlaneTopology != configv1.ExternalTopologyMode {
		pod.WithNodeSelector(build.Labels{masterRole: ""})
	}

	out.Add(config, core.ConfigMap(trustedCA, namespace).WithLabels(build.Labels{"config.openshift.io/inject-trusted-cabundle": "true"}), workload)
}
