package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	utilnet "k8s.io/utils/net"

	"example.com/cmd/internal/environ"
	"example.com/cmd/netop/internal/input"
	"example.com/netop/render"
)

const apiServerPort = "6443"

// releaseFlags override what an operator's environment says of its release and of the API server.
type releaseFlags struct {
	imageReferences, version, releaseImage, apiServer, kubeletKubeconfig string
	// anyRelease is set by a command that can do without the operands of the very release.
	anyRelease bool
}

// addTo takes words for the defaults, which differ from command to command.
func (f *releaseFlags) addTo(cmd *cobra.Command, release, apiServer string) {
	flags := cmd.Flags()
	flags.StringVar(&f.imageReferences, "image-references", "", "a release's image-references `FILE`, for its images and version")
	flags.StringVar(&f.version, "release-version", "", "`VERSION` of the release (default: that of --image-references, or "+release+")")
	flags.StringVar(&f.releaseImage, "release-image", "", "the release's `IMAGE`, noted on hosted control-plane pods (default: "+release+")")
	flags.StringVar(&f.apiServer, "api-server", "", "`HOST[:PORT]` or https URL at which nodes reach the API (default: "+apiServer+")")
	flags.StringVar(&f.kubeletKubeconfig, "kubelet-kubeconfig", "", "its `PATH` on the nodes; on IBM's managed service, "+environ.IBMKubeletKubeconfig)
}

// release lets flags outrank the image-references file, and the file outrank the environment.
func (f *releaseFlags) release(reader *input.Reader, release render.Release) (render.Release, error) {
	if f.imageReferences != "" {
		references, err := reader.ImageReferences(f.imageReferences)
		if err != nil {
			return release, err
		}
		release.Version = cmp.Or(references.Version, release.Version)
		tags := imageTags()
		for variable, image := range environ.ImageVariables(&release.Images) {
			*image = cmp.Or(references.Images[*tags[variable]], *image)
		}
	}
	release.Image = cmp.Or(f.releaseImage, release.Image)
	release.Tuning.KubeletKubeconfig = cmp.Or(f.kubeletKubeconfig, release.Tuning.KubeletKubeconfig)
	var errs []error
	if release.Version = cmp.Or(f.version, release.Version); release.Version == "" {
		errs = append(errs, errors.New("the release's version is unknown: give --release-version"))
	} else if !f.anyRelease {
		errs = append(errs, release.Supported())
	}
	if release.Images == (render.Images{}) {
		errs = append(errs, errors.New("no images are known: give --image-references, or set OVN_IMAGE and the other variables"))
	}
	return release, errors.Join(errs...)
}

// imageTags maps each variable of an image to its tag in a release's image-references, if it has one.
func imageTags() map[string]*string {
	return environ.ImageVariables(new(render.ImagesByTag(func(tag string) string { return tag })))
}

// unsetImages tells where the images that a failed rendering may have lacked would come from.
func unsetImages(images render.Images) error {
	variables, tags := environ.ImageVariables(&images), imageTags()
	var unset []string
	for _, variable := range slices.Sorted(maps.Keys(variables)) {
		if tag := *tags[variable]; *variables[variable] == "" && tag != "" {
			unset = append(unset, fmt.Sprintf("%s (tag %s)", variable, tag))
		}
	}
	if len(unset) == 0 {
		return nil
	}
	return fmt.Errorf("in neither the environment nor --image-references: %s", strings.Join(unset, ", "))
}

func parseEndpoint(origin, text string) (render.Endpoint, error) {
	address, isURL := strings.CutPrefix(text, "https://")
	address = strings.TrimSuffix(address, "/")
	defaultPort := apiServerPort
	if isURL {
		defaultPort = "443"
	}
	if utilnet.IsIPv6String(address) {
		return render.Endpoint{Host: address, Port: defaultPort}, nil
	}
	if parsed, err := url.Parse("https://" + address); err == nil && parsed.Host == address {
		host := strings.ToLower(parsed.Hostname())
		port, err := utilnet.ParsePort(cmp.Or(parsed.Port(), defaultPort), false)
		if err == nil && (utilnet.IsIPv6String(host) || len(validation.IsDNS1123Subdomain(host)) == 0) {
			return render.Endpoint{Host: host, Port: strconv.Itoa(port)}, nil
		}
	}
	return render.Endpoint{}, fmt.Errorf("%s: not an address: write HOST, HOST:PORT or https://HOST:PORT", origin)
}
