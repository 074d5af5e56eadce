// Package standin runs a rendered container as the kubelet would, but with
// stand-ins for the programs of its image, which record how they were called.
//
// A container has its own user, mount, network and process namespaces. Its
// root, its volumes and its node are scratch folders. Of the real machine it
// sees only /usr, read-only, for bash and the usual text and file tools.
//
//	c := standin.NewPod(t, out, "multus").Container("kube-multus")
//	c.Programs("/usr/bin/multus-daemon", "iptables")
//	result := c.Run()
//	result.Last("multus-daemon").Args
package standin

import (
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"example.com/netop/internal/testing/rendertest"
	"example.com/netop/render"
)

// What a pod learns from its field references.
const (
	NodeName = "node-a"
	PodName  = "pod-a"
	NodeIP   = "192.0.2.10"
	PodIP    = "10.128.0.10" // NodeIP on the host network
)

// T is a *testing.T or a GinkgoT().
type T interface {
	rendertest.T
	Skipf(format string, args ...any)
	TempDir() string
}

// Pod is a pod on a node of its own. Its containers share its volumes.
type Pod struct {
	// Node is the node's file system, where hostPath volumes are.
	Node Files

	t        T
	out      render.Output
	workload string
	template *corev1.PodTemplateSpec
	volumes  map[string]string // name to real path
}

// NewPod prepares a pod of a DaemonSet, Deployment or Job. Volumes of rendered
// ConfigMaps hold their files; all others are empty.
func NewPod(t T, out render.Output, workload string) *Pod {
	t.Helper()
	RequireNamespaces(t)
	dir := t.TempDir()
	p := &Pod{
		Node: Files{t: t, root: filepath.Join(dir, "node")},
		t:    t, out: out, workload: workload,
		template: rendertest.Pod(t, out, workload),
		volumes:  map[string]string{},
	}
	p.Node.Mkdir("/run")
	p.Node.link("/var/run", "../run")
	for _, volume := range p.template.Spec.Volumes {
		files, path := Files{t: t, root: filepath.Join(dir, "volumes", volume.Name)}, "/"
		if volume.HostPath != nil {
			files, path = p.Node, volume.HostPath.Path
		} else {
			files.Mkdir(path)
		}
		if volume.ConfigMap != nil {
			p.project(volume.ConfigMap, files)
		}
		p.volumes[volume.Name] = files.Path(path)
	}
	return p
}

func (p *Pod) configMap(name string) map[string]string {
	object := rendertest.Object(p.out, "ConfigMap", p.template.Namespace+"/"+name)
	if object == nil {
		return nil
	}
	return rendertest.As[corev1.ConfigMap](p.t, object).Data
}

func (p *Pod) project(source *corev1.ConfigMapVolumeSource, files Files) {
	mode := os.FileMode(0o644)
	if source.DefaultMode != nil {
		mode = os.FileMode(*source.DefaultMode)
	}
	for key, content := range p.configMap(source.Name) {
		if len(source.Items) > 0 {
			i := slices.IndexFunc(source.Items, func(item corev1.KeyToPath) bool { return item.Key == key })
			if i < 0 {
				continue
			}
			key = source.Items[i].Path
		}
		files.write(key, content, mode)
	}
}

// Container prepares a container or init container. Its files last from one run to the next.
func (p *Pod) Container(name string) *Container {
	p.t.Helper()
	c := &Container{
		Spec:  rendertest.Container(p.t, p.out, p.workload, name),
		Files: Files{t: p.t, root: p.t.TempDir()},
	}
	c.env = p.environment(c.Spec)
	c.installImage()
	for _, m := range c.Spec.VolumeMounts {
		source, ok := p.volumes[m.Name]
		if !ok {
			p.t.Fatalf("container %s mounts %s, which is not a volume of its pod", name, m.Name)
		}
		volume := p.template.Spec.Volumes[slices.IndexFunc(p.template.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name })]
		c.addMount(mount{
			source:   filepath.Join(source, m.SubPath),
			target:   canonical(m.MountPath),
			readOnly: m.ReadOnly || volume.ConfigMap != nil || volume.Secret != nil || volume.Projected != nil,
		})
	}
	return c
}
