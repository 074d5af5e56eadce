package campaign

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// aspect is a part of the network that only the administrator may change.
type aspect string

const (
	ranges    aspect = "an address range"
	mtu       aspect = "the MTU"
	ipsecMode aspect = "the IPsec mode"
	// liveMTU lets the MTU change more than once, as it does in a live migration.
	liveMTU aspect = "the MTU, in steps"
)

// reading is one place that shows an aspect.
type reading struct {
	aspect aspect
	place  string
}

// network has the value of each reading whose object is there.
type network map[reading]string

var (
	rangeSettings = regexp.MustCompile(`(?m)^(cluster-subnets|service-cidrs)=.*`)
	mtuSettings   = regexp.MustCompile(`(?m)^(routable-)?mtu=.*`)
	subnetFlags   = regexp.MustCompile(`--[a-z46-]+-subnet=[0-9a-f.:/]+`)
)

func (n network) addConfigFile(text string) {
	if text != "" {
		n[reading{ranges, "ovnkube.conf"}] = strings.Join(rangeSettings.FindAllString(text, -1), " ")
		n[reading{mtu, "ovnkube.conf"}] = strings.Join(mtuSettings.FindAllString(text, -1), " ")
	}
}

func (n network) addNodePods(node *appsv1.DaemonSet) {
	pods := node.Spec.Template.Spec.String()
	n[reading{ranges, "the nodes' flags"}] = strings.Join(subnetFlags.FindAllString(pods, -1), " ")
	n[encryption()] = fmt.Sprint(strings.Contains(pods, " ipsec=true "))
}

func encryption() reading { return reading{ipsecMode, "the nodes' database"} }

func (n network) addStatus(status configv1.NetworkStatus) {
	if status.NetworkType != "" {
		n[reading{ranges, "Network.config"}] = fmt.Sprint(status.ClusterNetwork, status.ServiceNetwork)
		n[reading{mtu, "Network.config"}] = fmt.Sprint(status.ClusterNetworkMTU, status.Migration != nil && status.Migration.MTU != nil)
	}
}

func (n network) addRecord(text string) {
	var spec operv1.NetworkSpec
	if json.Unmarshal([]byte(text), &spec) != nil {
		return
	}
	n[reading{ranges, "the record"}] = fmt.Sprint(spec.ClusterNetwork, spec.ServiceNetwork)
	if ovn := spec.DefaultNetwork.OVNKubernetesConfig; ovn != nil && ovn.MTU != nil && ovn.IPsecConfig != nil {
		n[reading{mtu, "the record"}], n[reading{ipsecMode, "the record"}] = fmt.Sprint(*ovn.MTU), string(ovn.IPsecConfig.Mode)
	}
}

// ledger remembers each reading while its object is gone, too.
type ledger struct {
	last network
	// asked are the aspects that the step's administrator changes. Each reading may follow once.
	asked []aspect
	moved sets.Set[reading]
}

func (l *ledger) onlyAskedChanges(_, now *world) (err error) {
	for r, value := range now.network {
		if last, known := l.last[r]; known && last != value {
			if inSteps := r.aspect == mtu && slices.Contains(l.asked, liveMTU); !inSteps && (!slices.Contains(l.asked, r.aspect) || l.moved.Has(r)) {
				err = errors.Join(err, fmt.Errorf("%s changed unasked in %s, from %q to %q", r.aspect, r.place, last, value))
			}
			l.moved.Insert(r)
		}
		l.last[r] = value
	}
	return err
}
