// Package stage puts netop and its operands on the harness's real nodes, for the end-to-end tests.
package stage

import (
	"context"
	_ "embed" // for the stand-ins
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"example.com/envtest"
)

// OperandsVariable names the folder with the programs that no package has.
const OperandsVariable = "NETOP_OPERANDS"

//go:embed stand-in.sh
var standInScript []byte

// Kit is the images of some releases.
type Kit struct {
	// OVN tells whether they include OVN-Kubernetes and Multus.
	OVN bool

	// images are by their short names.
	images map[string]envtest.Image
}

// Build compiles netop into a folder, which must outlast the start of each cluster. operands may be empty.
func Build(ctx context.Context, folder, operands string) (Kit, error) {
	if err := checkOperands(operands); err != nil {
		return Kit{}, err
	}
	netop, standIn, scratch := filepath.Join(folder, "netop"), filepath.Join(folder, "stand-in"), filepath.Join(folder, "scratch")
	if output, err := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", netop, "example.com/cmd/netop").CombinedOutput(); err != nil {
		return Kit{}, fmt.Errorf("building netop: %w: %s", err, output)
	}
	proxy, err := envtest.Binary(ctx, "kube-proxy")
	if err := errors.Join(err, os.WriteFile(standIn, standInScript, 0o700), os.Mkdir(scratch, 0o700), os.Chmod(scratch, 0o777)); err != nil {
		return Kit{}, err
	}
	k := Kit{OVN: operands != "", images: map[string]envtest.Image{
		// As the Containerfile has it, on Debian.
		"netop": {Files: files{"/usr/bin/netop": netop}, Links: files{
			"/usr/bin/cluster-network-operator":                 "netop",
			"/usr/bin/cluster-network-check-endpoints":          "netop",
			"/usr/bin/cluster-network-check-target":             "netop",
			"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem": "/etc/ssl/certs/ca-certificates.crt",
		}},
		"kube-proxy":      {Files: files{"/usr/bin/kube-proxy": proxy}},
		"kube-rbac-proxy": {Files: files{"/usr/bin/kube-rbac-proxy": standIn}},
		"console-plugin":  {Files: files{"/run": scratch, "/var/lib/nginx": scratch}, Links: files{"/var/log/nginx/access.log": "/dev/stdout"}},
		"cli":             {},
	}}
	if k.OVN {
		maps.Copy(k.images, operandImages(operands, standIn))
	}
	return k, nil
}

type files = map[string]string

func checkOperands(folder string) error {
	if folder == "" {
		return nil
	}
	var missing []error
	for _, image := range operandImages(folder, "") {
		for _, source := range image.Files {
			if _, err := os.Stat(source); err != nil && source != "" {
				missing = append(missing, err)
			}
		}
	}
	if missing != nil {
		return fmt.Errorf("%s lacks some of what e2e/doc.go lists:\n%w", OperandsVariable, errors.Join(missing...))
	}
	return nil
}

// operandImages have each program where OpenShift's images do.
func operandImages(folder, standIn string) map[string]envtest.Image {
	from := func(name string) string { return filepath.Join(folder, name) }
	return map[string]envtest.Image{
		"ovn": {Files: files{
			"/":                                    from("ovn"),
			"/usr/bin/ovnkube":                     from("ovnkube"),
			"/usr/bin/ovnkube-identity":            from("ovnkube-identity"),
			"/usr/libexec/cni/ovn-k8s-cni-overlay": from("ovn-k8s-cni-overlay"),
		}},
		"multus": {Files: files{
			"/usr/src/multus-cni/bin/multus":        from("multus"),
			"/usr/src/multus-cni/bin/multus-daemon": from("multus-daemon"),
			"/usr/src/multus-cni/bin/multus-shim":   from("multus-shim"),
			"/usr/src/multus-cni/bin/passthru":      from("passthru"),
		}},
		"kube-rbac-proxy":  {Files: files{"/usr/bin/kube-rbac-proxy": from("kube-rbac-proxy")}, Entrypoint: []string{"/usr/bin/kube-rbac-proxy"}},
		"multus-admission": {Files: files{"/usr/bin/webhook": from("webhook")}},
		"metrics-daemon":   {Files: files{"/usr/bin/network-metrics": from("network-metrics")}},
		"cli":              {Files: files{"/usr/bin/kubectl": from("kubectl"), "/usr/bin/control-plane-operator": standIn}},
		"cni-plugins": {
			Links: files{"/usr/src/plugins/bin/macvlan": "/usr/lib/cni/macvlan", "/usr/src/plugins/bin/static": "/usr/lib/cni/static"},
			Files: files{
				"/usr/src/egress-router-cni/bin/egress-router": standIn,
				"/usr/src/route-override/bin/route-override":   standIn,
				"/usr/src/whereabouts/bin/whereabouts":         standIn,
				"/bondcni/bond":                                standIn,
			},
		},
	}
}

func reference(image, version string) string { return "example.invalid/" + image + ":" + version }

// Images returns the images of some releases. They differ in name only.
func (k Kit) Images(versions ...string) (images []envtest.Image) {
	for _, version := range versions {
		for _, name := range slices.Sorted(maps.Keys(k.images)) {
			image := k.images[name]
			image.Name = reference(name, version)
			images = append(images, image)
		}
	}
	return images
}
