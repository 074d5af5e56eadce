// Package inspect gathers a test's cluster into a folder, as "oc adm inspect" does.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"example.com/internal/kube"
)

// Variable names a real oc to gather with, in place of this package's imitation.
const Variable = "NETOP_OC"

// Network writes what "oc adm inspect" would of clusteroperator/network, the nodes and the pools, without the logs.
func Network(ctx context.Context, c client.Client, kubeconfig, folder string) error {
	if oc := os.Getenv(Variable); oc != "" {
		for _, what := range []string{"clusteroperator/network", "nodes,machineconfigpools"} {
			command := exec.CommandContext(ctx, oc, "adm", "inspect", what, "--dest-dir", folder, "--kubeconfig", kubeconfig, "--cache-dir", folder+"-cache")
			// It fails for the APIs and logs that a test's cluster lacks, having gathered the rest.
			output, err := command.CombinedOutput()
			if _, missing := os.Stat(filepath.Join(folder, "cluster-scoped-resources")); missing != nil {
				return fmt.Errorf("%w: %s", err, output)
			}
		}
		return nil
	}
	var operator configv1.ClusterOperator
	errs := []error{c.Get(ctx, client.ObjectKey{Name: "network"}, &operator)}
	save := func(resource, namespace, name string) {
		errs = append(errs, write(ctx, c, folder, schema.ParseGroupResource(resource), namespace, name))
	}
	for _, resource := range []string{
		"clusteroperators.config.openshift.io", "featuregates.config.openshift.io", "infrastructures.config.openshift.io", "networks.config.openshift.io",
		"proxies.config.openshift.io", "machineconfigpools.machineconfiguration.openshift.io", "nodes",
	} {
		save(resource, "", "")
	}
	for _, related := range operator.Status.RelatedObjects {
		save(related.Resource+"."+related.Group, related.Namespace, related.Name)
		if related.Resource == "namespaces" {
			for _, resource := range []string{"configmaps", "daemonsets.apps", "deployments.apps", "events", "pods", "services"} {
				save(resource, related.Name, "")
			}
		}
	}
	return errors.Join(errs...)
}

func write(ctx context.Context, c client.Client, folder string, resource schema.GroupResource, namespace, name string) error {
	kind, err := c.RESTMapper().KindFor(resource.WithVersion(""))
	if err != nil {
		return kube.IgnoreMissing(err)
	}
	var content any
	if list, object := kube.UnstructuredList(kind), kube.Unstructured(kind, namespace, name); name == "" {
		content, err = list, c.List(ctx, list, client.InNamespace(namespace))
	} else {
		content, err = object, c.Get(ctx, client.ObjectKeyFromObject(object), object)
	}
	if err != nil {
		return kube.IgnoreMissing(err)
	}
	if resource.Group == "" {
		resource.Group = "core"
	}
	path := filepath.Join(folder, "cluster-scoped-resources", resource.Group, resource.Resource, name)
	if namespace != "" {
		path = filepath.Join(folder, "namespaces", namespace, resource.Group, resource.Resource, name)
	} else if resource.Resource == "namespaces" {
		path = filepath.Join(folder, "namespaces", name, name)
	}
	text, err := yaml.Marshal(content)
	return errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path+".yaml", append([]byte("---\n"), text...), 0o600))
}
