// Package cloudnetwork renders cloud-network-config-controller, which asks a
// cloud for the addresses that OVN-Kubernetes assigns to nodes as egress IPs.
package cloudnetwork

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"

	"example.com/netop/internal/names"
	"example.com/netop/internal/operand/build"
	"example.com/netop/internal/operand/crd"
	"example.com/netop/render"
)

const (
	name      = "cloud-network-config-controller"
	namespace = names.CloudNetworkNamespace
	program   = "/usr/bin/" + name

	cloudConfig    = "kube-cloud-config"
	credentialsDir = "/etc/secret/cloudprovider"                 //nolint:gosec // a path
	cloudTokenDir  = "/var/run/secrets/openshift/serviceaccount" //nolint:gosec // a path
)

// Render adds the controller to a cluster whose plugin has egress IPs, on a cloud that it supports.
func Render(in *render.Input, out *render.Builder) error {
	clouds := []configv1.PlatformType{configv1.AWSPlatformType, configv1.AzurePlatformType, configv1.GCPPlatformType, configv1.OpenStackPlatformType}
	if !in.Plugin.CloudEgressIPs || !slices.Contains(clouds, in.Cluster.Platform.Type) {
		return nil
	}
	if err := crd.Add(out, "cloudprivateipconfigs"); err != nil {
		return err
	}
	out.Add(access()...)
	if in.Hosted != nil {
		return hosted(in, out)
	}
	standalone(in, out)
	return nil
}

func access() []any {
	account := build.Account(name, namespace)
	return []any{
		core.ServiceAccount(name, namespace),
		rbac.ClusterRole(name).WithRules(
			build.Allow(build.Read+" create patch update", "cloud.network.openshift.io", "cloudprivateipconfigs cloudprivateipconfigs/status"),
			build.Allow(build.Read, "config.openshift.io", "infrastructures featuregates clusterversions"),
			build.Allow(build.Read+" patch update", "", "nodes")),
		rbac.Role(name, namespace).WithRules(
			build.Allow(build.Read+" create patch update", "", "configmaps"),
			build.Allow(build.Read, "", "secrets"),
			build.Allow("get list create update", "coordination.k8s.io", "leases")),
		build.ClusterRoleBinding(name, name, account),
		build.RoleBinding(name+"-rb", namespace, name, account),
	}
}

// deployment has what both modes share. The controller comes after any sidecars.
func deployment(config *core.ConfigMapApplyConfiguration, secret string, containers ...build.Container) *apps.DeploymentApplyConfiguration {
	d := build.Deployment(name, namespace, "Assigns egress IPs to the nodes' interfaces in the cloud", build.App(name), build.PodTemplate(build.App(name)).
		WithLabels(build.InfraLabels()).
		WithAnnotations(build.PinSCC("restricted-v2")).
		WithAnnotations(build.ConfigHash(config)).
		WithSpec(core.PodSpec().
			WithSecurityContext(build.NonRoot()).
			WithVolumes(build.SecretVolume("cloud-provider-secret", secret), build.ConfigMapVolume(cloudConfig, *config.Name)).
			WithContainers(containers...)))
	d.Spec.WithStrategy(apps.DeploymentStrategy().WithType(appsv1.RecreateDeploymentStrategyType))
	return d.WithAnnotations(build.NonCritical())
}

// controller lacks its command, its namespace and its proxy.
func controller(in *render.Input, secret, tokenVolume string) build.Container {
	return build.NewContainer("controller", in.Release.Images.CloudNetworkConfigController).
		WithImagePullPolicy(corev1.PullIfNotPresent).
		WithArgs(build.Literals(platformFlags(&in.Cluster)...)...).
		WithArgs("-secret-name", secret).
		WithEnv(build.FieldEnv("CONTROLLER_NAME", "metadata.name"), build.Env("RELEASE_VERSION", in.Release.Version)).
		WithResources(build.Requests("10m", "50Mi")).
		WithSecurityContext(build.Confined()).
		WithVolumeMounts(
			build.Mount("cloud-provider-secret", credentialsDir).WithReadOnly(true),
			build.Mount(cloudConfig, "/"+cloudConfig).WithReadOnly(true),
			build.Mount(tokenVolume, cloudTokenDir).WithReadOnly(true))
}

func platformFlags(cluster *render.Cluster) []string {
	var region, apiURL, awsCA, azureCloud string
	switch platform := cluster.Platform; {
	case platform.Type == configv1.AWSPlatformType && platform.AWS != nil:
		region = platform.AWS.Region
		for _, endpoint := range platform.AWS.ServiceEndpoints {
			if endpoint.Name == "ec2" {
				apiURL = endpoint.URL
			}
		}
	case platform.Type == configv1.AzurePlatformType && platform.Azure != nil:
		apiURL, azureCloud = platform.Azure.ARMEndpoint, string(platform.Azure.CloudName)
	case platform.Type == configv1.GCPPlatformType && platform.GCP != nil:
		region = platform.GCP.Region
	}
	if cluster.Platform.Type == configv1.AWSPlatformType && cluster.CloudConfig["ca-bundle.pem"] != "" {
		awsCA = "/" + cloudConfig + "/ca-bundle.pem"
	}
	return []string{
		"-platform-type", string(cluster.Platform.Type),
		"-platform-region=" + region,
		"-platform-api-url=" + apiURL,
		"-platform-aws-ca-override=" + awsCA,
		"-platform-azure-environment=" + azureCloud,
	}
}
