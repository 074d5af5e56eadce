package render_test

import (
	"fmt"
	"log"
	"testing/fstest"

	operv1 "github.com/openshift/api/operator/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"example.com/netop/render"
)

// smallInput has just the fields that are required.
func smallInput() render.Input {
	return render.Input{
		Release: render.Release{Version: "4.22.0"},
		Cluster: render.Cluster{APIServer: render.Endpoint{Host: "api-int.example.test", Port: "6443"}},
		Spec: operv1.NetworkSpec{
			ClusterNetwork: []operv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}},
			ServiceNetwork: []string{"172.30.0.0/16"},
			DefaultNetwork: operv1.DefaultNetworkDefinition{Type: "Acme"},
		},
	}
}

func ExampleRender() {
	plugin := render.Component{Name: "acme", Render: func(in *render.Input, out *render.Builder) error {
		if in.Spec.DefaultNetwork.Type != "Acme" {
			return nil
		}
		agent := core.Container().WithName("agent").WithImage("example.test/acme:1").WithArgs(in.Spec.ClusterNetwork[0].CIDR)
		out.Add(apps.DaemonSet("agent", "acme").WithSpec(apps.DaemonSetSpec().
			WithTemplate(core.PodTemplateSpec().WithSpec(core.PodSpec().WithContainers(agent)))))
		return nil
	}}

	out, err := render.Render(smallInput(), plugin)
	if err != nil {
		log.Fatal(err)
	}
	for _, object := range out.Objects {
		fmt.Println(object.GetKind(), object.GetName(), object.GetAnnotations())
	}
	// Output: DaemonSet agent map[release.openshift.io/version:4.22.0]
}

// A zero Builder is all that a test of a component needs.
func ExampleBuilder() {
	var builder render.Builder
	builder.Add(core.Namespace("acme"), core.ServiceAccount("", "acme"))

	objects, err := builder.Objects()
	fmt.Println(objects[0].GetKind(), objects[0].GetName())
	fmt.Println(err)
	// Output:
	// Namespace acme
	// a *v1.ServiceAccountApplyConfiguration lacks apiVersion, kind or metadata.name
}

func ExampleTemplates() {
	// In a program, this would be an embed.FS or an os.DirFS.
	files := fstest.MapFS{"config.yaml": {Data: []byte(`
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: acme}
data:
  server: {{json .Cluster.APIServer.URL}}
  pods: {{json (index .Spec.ClusterNetwork 0).CIDR}}
{{- if .Hosted}}
  controlPlane: {{json .Hosted.Namespace}}
{{- end}}
`)}}

	out, err := render.Render(smallInput(), render.Templates("acme", files))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(out.Objects[0].Object["data"])
	// Output: map[pods:10.128.0.0/14 server:https://api-int.example.test:6443]
}
