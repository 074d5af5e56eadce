package nodeidentity

import (
	_ "embed"
	"fmt"

	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
)

//go:embed identity.sh
var script string

const (
	configName  = "ovnkube-identity-cm"
	configDir   = "/var/run/ovnkube-identity-config"
	csrRules    = "additional-cert-acceptance-cond.json"
	podRules    = "additional-pod-admission-cond.json"
	certVolume  = "webhook-cert"
	overrides   = "env-overrides"
	multusGroup = "system:multus"
)

// config extends to Multus what the server knows about OVN-Kubernetes by itself.
func config(home string) *core.ConfigMapApplyConfiguration {
	type csrRule struct {
		CommonNamePrefix string   `json:"commonNamePrefix"`
		Organizations    []string `json:"organizations"`
		Groups           []string `json:"groups"`
		UserPrefixes     []string `json:"userPrefixes"`
	}
	type podRule struct {
		CommonNamePrefix      string   `json:"commonNamePrefix"`
		AllowedPodAnnotations []string `json:"allowedPodAnnotations"`
	}
	return core.ConfigMap(configName, home).
		WithAnnotations(build.Description("Which certificates Multus may have, and which pod annotations it may write")).
		WithData(build.Labels{
			csrRules: build.JSON([]csrRule{{
				CommonNamePrefix: multusGroup,
				Organizations:    []string{multusGroup},
				Groups:           []string{"system:nodes", multusGroup, "system:authenticated"},
				UserPrefixes:     []string{"system:node", multusGroup},
			}}),
			podRules: build.JSON([]podRule{{multusGroup, []string{"k8s.v1.cni.cncf.io/network-status"}}}),
		})
}

// template has what both kinds of pod share, but for their containers.
func template(scc string, cert build.Volume, pod *core.PodSpecApplyConfiguration) *core.PodTemplateSpecApplyConfiguration {
	return build.PodTemplate(build.App(name)).
		WithLabels(build.InfraLabels()).
		WithLabels(build.Linux()).
		WithAnnotations(build.PinSCC(scc)).
		WithAnnotations(build.ConfigHash(config(namespace))).
		WithSpec(pod.WithVolumes(cert, build.OptionalConfigMap(overrides, overrides), build.ConfigMapVolume(configName, configName)))
}

// launcher says how the containers of one kind of pod start.
type launcher struct {
	image   string
	command []string
	apiFlag string
	mounts  []build.VolumeMount
	tls     build.TLS
}

func (l launcher) container(role, logLevel string) build.Container {
	return build.NewContainer(role, l.image).
		WithCommand(l.command...).
		WithArgs(role, build.Literal(l.apiFlag)).
		WithEnv(build.Env("LOGLEVEL", logLevel)).
		WithResources(build.Requests("10m", "50Mi")).
		WithVolumeMounts(build.Mount(overrides, "/env"), build.Mount(configName, configDir)).
		WithVolumeMounts(l.mounts...)
}

func (l launcher) webhook(host string) build.Container {
	const certDir = "/etc/webhook-cert"
	return l.container("webhook", "2").
		WithArgs(
			"--disable-approver",
			"--webhook-cert-dir="+certDir,
			"--webhook-host="+host,
			fmt.Sprintf("--webhook-port=%d", port),
			// Even without a hybrid overlay, the nodes remove its annotations.
			"--enable-hybrid-overlay",
			// The cluster manager annotates the pods of layer 2 and 3 networks.
			"--extra-allowed-user=system:serviceaccount:"+names.OVNNamespace+":ovn-kubernetes-control-plane",
			"--pod-admission-conditions="+configDir+"/"+podRules).
		WithArgs(l.tls.Flags()...).
		WithVolumeMounts(build.Mount(certVolume, certDir))
}

func (l launcher) approver(logLevel string) build.Container {
	return l.container("approver", logLevel).WithArgs("--disable-webhook", "--csr-acceptance-conditions="+configDir+"/"+csrRules)
}
