// Manifests writes the folder /manifests of the operator's image, from which the cluster
// version operator runs it. One set serves every supported release. Run it in a checkout:
//
//	go run ./netop/internal/manifests FOLDER
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"example.com/netop/render"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manifests FOLDER")
	}
	if err := write(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

// The cluster profiles, as the annotations that put a manifest in each.
const (
	selfManaged = "include.release.openshift.io/self-managed-high-availability"
	singleNode  = "include.release.openshift.io/single-node-developer"
	ibmManaged  = "include.release.openshift.io/ibm-cloud-managed"
)

// The cluster version operator applies a component's files in the order of their names, and level 50 before level 70.
const (
	early  = "0000_50_cluster-network-operator_"
	prefix = "0000_70_cluster-network-operator_"
)

type file struct {
	name     string
	profiles []string
	objects  []any
}

func files() []file {
	standalone, all := []string{selfManaged, singleNode}, []string{selfManaged, singleNode, ibmManaged}
	return []file{
		{early + "00_cloud-network.yaml", all, cloudNetwork()},
		{prefix + "00_namespace.yaml", all, namespace()},
		{prefix + "01_credentials.yaml", standalone, []any{installerCredentials()}},
		{prefix + "01_operatorpkis.crd.yaml", all, []any{pkiDefinition()}},
		{prefix + "02_rbac.yaml", all, access()},
		{prefix + "03_deployment.yaml", standalone, []any{standaloneDeployment()}},
		{prefix + "03_deployment-ibm-cloud-managed.yaml", []string{ibmManaged}, []any{deployment()}},
		{prefix + "04_monitoring.yaml", all, monitoring()},
		// Nothing after it would be applied until the operator is Available.
		{prefix + "05_clusteroperator.yaml", all, []any{clusterOperator()}},
	}
}

func write(ctx context.Context, folder string) error {
	contents, err := apiDefinitions(ctx)
	if err != nil {
		return err
	}
	if contents["image-references"], err = yaml.Marshal(imageReferences()); err != nil {
		return err
	}
	for _, f := range files() {
		if contents[f.name], err = f.encode(); err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	err = os.MkdirAll(folder, 0o755) //nolint:gosec // whoever reads the image must be able to
	for name, content := range contents {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), content, 0o644)) //nolint:gosec // likewise
	}
	return err
}

func (f file) encode() (documents []byte, err error) {
	var builder render.Builder
	builder.Add(f.objects...)
	objects, err := builder.Objects()
	included := labels.Set{}
	for _, profile := range f.profiles {
		included[profile] = "true"
	}
	for _, object := range objects {
		object.SetAnnotations(labels.Merge(object.GetAnnotations(), included))
		document, encodeErr := yaml.Marshal(object.Object)
		documents, err = fmt.Appendf(documents, "---\n%s", document), errors.Join(err, encodeErr)
	}
	return documents, err
}
