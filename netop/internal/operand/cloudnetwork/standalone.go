package cloudnetwork

import (
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

func standalone(in *render.Input, out *render.Builder) {
	const (
		secret      = "cloud-credentials" //nolint:gosec // a name
		trustedCA   = "trusted-ca"
		tokenVolume = "bound-sa-token"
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
	build.OnControlPlane(&in.Cluster, workload.Spec.Template.Spec).WithServiceAccountName(name).WithVolumes(trust, token)

	out.Add(config, core.ConfigMap(trustedCA, namespace).WithLabels(build.Labels{"config.openshift.io/inject-trusted-cabundle": "true"}), workload)
	// The controller calls the API server and the cloud, perhaps through a proxy.
	out.Add(build.If(build.Dialect(in).CloudNetworkPolicies, build.OpenEgress(name, namespace, build.App(name)), build.DefaultDeny(namespace))...)
}
