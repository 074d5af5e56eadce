package build

import (
	_ "embed"

	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/netop/render"
)

// How a pod in the management cluster reaches the guest's API.
const (
	GuestAccessVolume     = "hosted-cluster-api-access"
	GuestCAVolume         = "hosted-ca-cert"
	AdminKubeconfigVolume = "admin-kubeconfig"

	GuestTokenFile  = guestAccessDir + "/token"
	GuestKubeconfig = guestAccessDir + "/kubeconfig"
	GuestCAFile     = guestCADir + "/ca.crt"

	guestAccessDir = "/var/run/secrets/hosted_cluster"
	guestCADir     = "/hosted-ca"
)

var (
	//go:embed await-token.sh
	awaitToken string
	//go:embed write-kubeconfig.sh
	writeKubeconfig string
)

// GuestVolumes are those that [GuestMounts], [TokenMinter] and [KubeconfigSetup] use.
// The Secrets' files get the mode.
func GuestVolumes(mode int32) []Volume {
	ca := SecretVolume(GuestCAVolume, "root-ca")
	ca.Secret.WithDefaultMode(mode).WithItems(core.KeyToPath().WithKey("ca.crt").WithPath("ca.crt"))
	admin := SecretVolume(AdminKubeconfigVolume, "service-network-admin-kubeconfig")
	admin.Secret.WithDefaultMode(mode)
	return []Volume{EmptyDir(GuestAccessVolume), ca, admin}
}

// GuestMounts give a container the guest's token, kubeconfig and CA.
func GuestMounts() []VolumeMount {
	return []VolumeMount{Mount(GuestAccessVolume, guestAccessDir), Mount(GuestCAVolume, guestCADir).WithReadOnly(true)}
}

// TokenMinter is a sidecar that keeps a token of a guest ServiceAccount in [GuestTokenFile].
func TokenMinter(in *render.Input, name, account, namespace string) Container {
	return TokenMinterTo(in, name, account, namespace, GuestAccessVolume, guestAccessDir).
		WithArgs(Literal("--token-audience=" + in.Hosted.Settings.TokenAudience))
}

// TokenMinterTo keeps a token in the file named token of a volume, which it mounts at dir. It lacks its audience.
func TokenMinterTo(in *render.Input, name, account, namespace, volume, dir string) Container {
	return NewContainer(name, in.Release.Images.TokenMinter).
		WithCommand("/usr/bin/control-plane-operator", "token-minter").
		WithArgs(
			"--service-account-namespace="+namespace,
			"--service-account-name="+account,
			"--token-file="+dir+"/token",
			"--kubeconfig=/etc/kubernetes/kubeconfig").
		WithResources(Requests("10m", "30Mi")).
		WithVolumeMounts(Mount(AdminKubeconfigVolume, "/etc/kubernetes"), Mount(volume, dir))
}

// KubeconfigSetup is the init container that writes [GuestKubeconfig], with a default namespace.
func KubeconfigSetup(in *render.Input, namespace string) Container {
	return NewContainer("hosted-cluster-kubecfg-setup", in.Release.Images.CLIControlPlane).
		WithCommand(Script("write-kubeconfig", writeKubeconfig)...).
		WithArgs(GuestKubeconfig, Literal(in.Hosted.APIServer.URL()), GuestCAFile, GuestTokenFile, namespace).
		WithVolumeMounts(Mount(GuestAccessVolume, guestAccessDir))
}

// AfterToken delays a command, which may be a [Script], until [GuestTokenFile] exists.
func AfterToken(command ...string) []string {
	return append(append(Script("await-token", awaitToken), GuestTokenFile), command...)
}
