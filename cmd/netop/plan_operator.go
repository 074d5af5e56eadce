package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/cmd/internal/environ"
	"example.com/cmd/netop/internal/input"
	"example.com/netop"
	"example.com/netop/render"
)

// hostedAPIService is where pods of a hosted control plane reach the guest's API.
const hostedAPIService = "kube-apiserver"

// operatorOptions are those that the cluster's own operator runs with, as far as the flags leave them.
func (c *liveCluster) operatorOptions(ctx context.Context, flags *releaseFlags, reader *input.Reader) (_ netop.Options, notes []string, err error) {
	if c.isHosted() && c.folder != nil {
		return netop.Options{}, nil, errors.New("this is a hosted cluster, part of whose network runs in its management cluster: 'netop validate --from' can judge a change to it")
	}
	if c.isHosted() && c.management == nil {
		return netop.Options{}, nil, errors.New("this is a hosted cluster, part of whose network runs in its management cluster: " + hostedAdvice)
	}
	variables, err := c.operatorVariables(ctx)
	if err != nil {
		return netop.Options{}, nil, err
	}
	if settings, err := c.fleetSettings(ctx, variables.container != nil); err != nil {
		return netop.Options{}, nil, err
	} else if settings != nil {
		return c.optionsFrom(settings, flags, reader)
	}
	env, err := environ.Read(variables.get)
	if err == nil && c.management == nil && env.Hosted != nil {
		err = errors.New("HYPERSHIFT is true, but the cluster is not hosted")
	}
	options := netop.Options{Config: c.guest.config, APIServer: env.APIServer, ProxyInternalAPI: env.ProxyInternalAPI}
	options.Plugin = sdnIf(env.Release.Images.SDN != "")
	if err == nil {
		env.Release.Tuning.KubeletKubeconfig, err = c.kubeletKubeconfig(ctx)
	}
	if err == nil {
		options.Release, err = flags.release(reader, env.Release)
	}
	if err != nil {
		return netop.Options{}, nil, errors.Join(err, errors.New(variables.origin()))
	}

	switch {
	case flags.apiServer != "":
		options.APIServer, err = parseEndpoint("--api-server", flags.apiServer)
	case options.APIServer.Host == "" && variables.container != nil && c.infrastructure.APIServerInternalURL != "":
		// The operator's pod has this address from a file on its node. An administrator's kubeconfig has the public one.
		options.APIServer, err = parseEndpoint("status.apiServerInternalURI of Infrastructure/cluster", c.infrastructure.APIServerInternalURL)
	}
	if hosted := env.Hosted; hosted != nil && err == nil {
		options.Hosted = &netop.Hosted{Config: c.management.config, Namespace: hosted.Namespace, Name: hosted.Name, Settings: hosted.Settings}
		if variables.container != nil {
			options.Hosted.APIServer, err = c.hostedAPIServer(ctx)
		}
	}
	return options, variables.notes(), err
}

func (c *liveCluster) hostedAPIServer(ctx context.Context) (render.Endpoint, error) {
	var service corev1.Service
	key := client.ObjectKey{Namespace: c.hostedNamespace, Name: hostedAPIService}
	if err := c.management.Get(ctx, key, &service); client.IgnoreNotFound(err) != nil {
		return render.Endpoint{}, fmt.Errorf("reading Service %s in the management cluster: %w", key, err)
	}
	endpoint := render.Endpoint{Host: hostedAPIService, Port: apiServerPort}
	if ports := service.Spec.Ports; len(ports) > 0 {
		endpoint.Port = strconv.Itoa(int(ports[0].Port))
	}
	return endpoint, nil
}

// operatorVariables are the environment of the operator's Deployment or, if there is none, of this process.
type operatorVariables struct {
	deployment client.ObjectKey
	container  *corev1.Container
	fromFlags  map[string]string
	// unread were asked for, but have their value from another object.
	unread []string
}

func (c *liveCluster) operatorVariables(ctx context.Context) (*operatorVariables, error) {
	home := c.guest
	v := &operatorVariables{deployment: client.ObjectKey{Namespace: operatorNamespace, Name: "network-operator"}}
	if c.management != nil {
		home, v.deployment = c.management, client.ObjectKey{Namespace: c.hostedNamespace, Name: "cluster-network-operator"}
		v.fromFlags = map[string]string{"HYPERSHIFT": "true", "HOSTED_CLUSTER_NAMESPACE": c.hostedNamespace}
	}
	var deployment appsv1.Deployment
	err := home.Get(ctx, v.deployment, &deployment)
	if apierrors.IsNotFound(err) {
		return v, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the operator's Deployment %s: %w", v.deployment, err)
	}
	// HyperShift adds sidecars.
	containers := deployment.Spec.Template.Spec.Containers
	v.container = &containers[max(0, slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == v.deployment.Name }))]
	return v, nil
}

func (v *operatorVariables) get(name string) string {
	if v.container == nil || v.fromFlags[name] != "" {
		return cmp.Or(v.fromFlags[name], os.Getenv(name))
	}
	for _, variable := range slices.Backward(v.container.Env) { // the last of a name counts
		if variable.Name != name {
			continue
		}
		if variable.ValueFrom != nil && !slices.Contains(v.unread, name) {
			v.unread = append(v.unread, name)
		}
		return variable.Value
	}
	return ""
}

func (v *operatorVariables) origin() string {
	if v.container == nil {
		return fmt.Sprintf("There is no Deployment %s, so the operator's settings come from this command's flags and environment.", v.deployment)
	}
	return fmt.Sprintf("The operator's settings come from the environment of Deployment %s.", v.deployment)
}

func (v *operatorVariables) notes() (notes []string) {
	if v.container == nil {
		return []string{v.origin()}
	}
	if len(v.container.EnvFrom) > 0 {
		notes = append(notes, fmt.Sprintf("The envFrom of Deployment %s was not read.", v.deployment))
	}
	for _, name := range slices.Sorted(slices.Values(v.unread)) {
		notes = append(notes, fmt.Sprintf("%s is taken to be unset: Deployment %s has it from a valueFrom.", name, v.deployment))
	}
	return notes
}
