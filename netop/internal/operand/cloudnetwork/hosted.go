package cloudnetwork

import (
	"fmt"
	"path"
	"strings"

	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/netop/internal/operand/build"
	"example.com/netop/render"
)

func hosted(in *render.Input, out *render.Builder) error {
	const (
		secret      = name + "-creds"
		tokenVolume = "cloud-token"
	)
	settings := &in.Hosted.Settings
	config := core.ConfigMap(name+"-"+cloudConfig, in.Hosted.Namespace).WithAnnotations(build.Management()).WithData(in.Cluster.CloudConfig)
	main := controller(in, secret, tokenVolume).
		WithCommand(build.AfterToken(program)...).
		WithArgs("-kubeconfig", build.GuestKubeconfig).
		WithEnv(build.Env("CONTROLLER_NAMESPACE", namespace)).
		WithEnv(build.ProxyEnv(settings.HTTPProxy, settings.HTTPSProxy, settings.NoProxy)...).
		WithVolumeMounts(build.GuestMounts()...)
	credentials, err := addCredentials(main, settings)
	if err != nil {
		return err
	}

	workload := deployment(config, secret,
		build.TokenMinter(in, "hosted-cluster-token", name, namespace),
		build.TokenMinterTo(in, "cloud-token", name, namespace, tokenVolume, cloudTokenDir).WithArgs("--token-audience=openshift"),
		main)
	workload.Spec.Template.
		WithAnnotations(build.Labels{
			"cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes": build.GuestAccessVolume + "," + tokenVolume + "," + build.GuestCAVolume,
		}).
		Spec.
		WithInitContainers(build.KubeconfigSetup(in, namespace)).
		WithVolumes(build.GuestVolumes(0o644)...).
		WithVolumes(build.EmptyDir(tokenVolume)).
		WithVolumes(credentials...)
	build.Host(in, workload, build.ControlPlanePriority)
	out.Add(config, workload)
	return nil
}

// addCredentials points the controller at those of a managed service, and returns the volumes that this takes.
func addCredentials(main build.Container, settings *render.HostedSettings) ([]build.Volume, error) {
	if file := settings.GCPCredentialsFile; file != "" {
		if strings.Contains(file, "/") || file == "." || file == ".." {
			return nil, fmt.Errorf("Hosted.Settings.GCPCredentialsFile is %q, but must be a file name without a folder", file)
		}
		main.WithEnv(build.Env("GOOGLE_APPLICATION_CREDENTIALS", credentialsDir+"/"+file))
	}
	if settings.AzureSecretProviderClass == "" {
		return nil, nil
	}
	const volume, dir = "cncc-cert", "/var/run/secrets/azure"
	main.WithEnv(build.Env("ARO_HCP_CLIENT_CREDENTIALS_PATH", path.Join(dir, settings.AzureCredentialsFile))).
		WithVolumeMounts(build.Mount(volume, dir).WithReadOnly(true))
	return []build.Volume{core.Volume().WithName(volume).WithCSI(core.CSIVolumeSource().
		WithDriver("secrets-store.csi.k8s.io").
		WithReadOnly(true).
		WithVolumeAttributes(build.Labels{"secretProviderClass": settings.AzureSecretProviderClass}))}, nil
}
