package multus

import (
	"cmp"
	_ "embed"

	corev1 "k8s.io/api/core/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

//go:embed daemon.sh
var daemonScript string

const (
	runDir           = "/run/multus"
	certDir          = "/etc/cni/multus/certs"
	rootMount        = "/hostroot"
	defaultNetMount  = "/host" + runDir + "/cni/net.d"
	daemonConfigFile = "daemon-config.json"
)

type daemonSettings struct {
	CNIVersion             string           `json:"cniVersion"`
	ChrootDir              string           `json:"chrootDir"`
	LogToStderr            bool             `json:"logToStderr"`
	LogLevel               string           `json:"logLevel"`
	BinDir                 string           `json:"binDir"`
	PerNodeCertificate     *nodeCertificate `json:"perNodeCertificate,omitempty"`
	CNIConfigDir           string           `json:"cniConfigDir"`
	MultusConfigFile       string           `json:"multusConfigFile"`
	MultusAutoconfigDir    string           `json:"multusAutoconfigDir"`
	NamespaceIsolation     bool             `json:"namespaceIsolation"`
	GlobalNamespaces       string           `json:"globalNamespaces"`
	ReadinessIndicatorFile string           `json:"readinessindicatorfile,omitempty"`
	DaemonSocketDir        string           `json:"daemonSocketDir"`
	SocketDir              string           `json:"socketDir"`
	AuxiliaryCNIChainName  string           `json:"auxiliaryCNIChainName,omitempty"`
}

type nodeCertificate struct {
	Enabled             bool   `json:"enabled"`
	BootstrapKubeconfig string `json:"bootstrapKubeconfig"`
	CertDir             string `json:"certDir"`
	CertDuration        string `json:"certDuration"`
}

func daemonConfig(in *render.Input) *core.ConfigMapApplyConfiguration {
	has := build.Dialect(in).Multus
	settings := daemonSettings{
		CNIVersion:             has.CNIVersion,
		ChrootDir:              rootMount,
		LogToStderr:            true,
		LogLevel:               "verbose",
		BinDir:                 build.CNIBinDir,
		CNIConfigDir:           confMount,
		MultusConfigFile:       "auto",
		MultusAutoconfigDir:    defaultNetMount,
		NamespaceIsolation:     true,
		GlobalNamespaces:       "default," + namespace + ",openshift-sriov-network-operator",
		ReadinessIndicatorFile: readinessIndicator(in),
		DaemonSocketDir:        runDir + "/socket",
		SocketDir:              "/host" + runDir + "/socket",
		AuxiliaryCNIChainName:  has.AuxiliaryChain,
	}
	if has.VirtualizationNetworks {
		settings.GlobalNamespaces += ",openshift-cnv"
	}
	if !in.Overrides.DisableNodeIdentity {
		settings.PerNodeCertificate = &nodeCertificate{
			Enabled: true, CertDir: certDir, CertDuration: "24h",
			BootstrapKubeconfig: cmp.Or(in.Release.Tuning.KubeletKubeconfig, "/var/lib/kubelet/kubeconfig"),
		}
	}
	return core.ConfigMap("multus-daemon-config", namespace).
		WithLabels(build.Labels{"app": "multus", "tier": "node"}).
		WithData(build.Labels{daemonConfigFile: build.JSON(settings)})
}

// readinessIndicator is the file that the default network writes once it can take pods, if that is known.
func readinessIndicator(in *render.Input) string {
	if in.Plugin.CNIConfigFile == "" {
		return ""
	}
	return defaultNetMount + "/" + in.Plugin.CNIConfigFile
}

func daemon(in *render.Input, config *core.ConfigMapApplyConfiguration) *apps.DaemonSetApplyConfiguration {
	configVolume := build.ConfigMapVolume(*config.Name, *config.Name)
	configVolume.ConfigMap.WithItems(core.KeyToPath().WithKey(daemonConfigFile).WithPath(daemonConfigFile))

	container := installing("kube-multus", in.Release.Images.Multus, "/usr/src/multus-cni/bin/", build.Script("multus", daemonScript)...).
		WithArgs(build.Literal(readinessIndicator(in))).
		WithResources(build.Requests("10m", "65Mi")).
		WithSecurityContext(build.Privileged()).
		WithEnv(apiServerEnv(in)...).
		WithEnv(build.FieldEnv("MULTUS_NODE_NAME", "spec.nodeName"), build.FieldEnv("K8S_NODE", "spec.nodeName")).
		WithEnv(build.NodeProxyEnv(&in.Cluster)...).
		WithVolumeMounts(
			build.Mount("system-cni-dir", confMount),
			build.Mount("multus-cni-dir", defaultNetMount),
			following("multus-socket-dir-parent", "/host"+runDir),
			build.Mount("host-run-k8s-cni-cncf-io", "/run/k8s.cni.cncf.io"),
			following("host-run-netns", "/run/netns"),
			build.Mount("host-var-lib-cni-bin", build.CNIBinDir),
			build.Mount("host-var-lib-cni-multus", "/var/lib/cni/multus"),
			following("host-var-lib-kubelet", "/var/lib/kubelet"),
			following("hostroot", rootMount),
			build.Mount("multus-conf-dir", "/etc/cni/multus/net.d"),
			build.Mount(*config.Name, "/etc/cni/net.d/multus.d").WithReadOnly(true),
			build.Mount("host-run-multus-certs", certDir),
			build.Mount("etc-kubernetes", "/etc/kubernetes"))

	ds := build.NodeDaemon("multus", namespace, "Attaches each node's pods to their networks", build.App("multus"), "10%", build.NodePod().
		WithHostPID(true).
		WithServiceAccountName(daemonAccount(in)).
		WithTerminationGracePeriodSeconds(30).
		WithContainers(container).
		WithVolumes(
			build.HostDir("system-cni-dir", build.SystemCNIConfDir, corev1.HostPathDirectory),
			build.HostDir("multus-cni-dir", build.MultusCNIConfDir, corev1.HostPathDirectory),
			build.HostDir(binVolume, build.CNIBinDir, corev1.HostPathDirectory),
			installerVolume(),
			build.HostDir("multus-socket-dir-parent", runDir, corev1.HostPathDirectoryOrCreate),
			build.HostPath("host-run-k8s-cni-cncf-io", "/run/k8s.cni.cncf.io"),
			build.HostPath("host-run-netns", "/run/netns/"),
			build.HostPath("host-var-lib-cni-bin", build.CNIBinDir),
			build.HostPath("host-var-lib-cni-multus", "/var/lib/cni/multus"),
			build.HostPath("host-var-lib-kubelet", "/var/lib/kubelet"),
			build.HostPath("hostroot", "/"),
			build.HostPath("multus-conf-dir", "/etc/cni/multus/net.d"),
			configVolume,
			build.HostPath("host-run-multus-certs", certDir),
			build.HostPath("etc-kubernetes", "/etc/kubernetes")))
	ds.Spec.Template.WithAnnotations(build.ConfigHash(installer(in), config))
	return byRHEL(in, ds)
}
