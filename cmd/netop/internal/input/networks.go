package input

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/netop/config"
)

const (
	singleton       = "cluster"
	networkKind     = "Network"
	operatorNetwork = "Network.operator.openshift.io"
	clusterNetwork  = "Network.config.openshift.io"
	recordName      = "applied-cluster"
	recordKey       = "applied"
)

// Networks is the configuration found in some files.
type Networks struct {
	// Operator is the spec of Network.operator.openshift.io, or nil.
	Operator *operv1.NetworkSpec
	// Cluster is the spec of Network.config.openshift.io, or nil.
	Cluster *configv1.NetworkSpec
	// Edits has those objects as they were written, and the patches, which the two specs are without.
	Edits Edits
	// Installation is zero without an install-config.yaml or an installer's manifests.
	Installation Installation
}

// Networks reads the Network objects of either group, patches to them, and an install-config.yaml in place of those
// that it stands for. It finds at least one of these. Other objects are passed over, but for what they say of the platform.
func (r *Reader) Networks(from Sources) (Networks, error) {
	c, err := r.collect(from)
	if err != nil {
		return Networks{}, err
	}
	return c.networks(from.Paths)
}

// Previous reads the spec last applied: from the applied-cluster ConfigMap or the bare spec in it, or failing that
// from what [Reader.Networks] reads.
func (r *Reader) Previous(path string) (*operv1.NetworkSpec, error) {
	var c collector
	var record found[operv1.NetworkSpec]
	err := r.walk([]string{path}, func(o object) (bool, error) {
		spec, err := decodeRecord(o)
		switch {
		case err != nil:
			return true, err
		case spec != nil:
			return true, record.set(spec, o, "applied spec", "spec")
		case o.isPatch():
			return true, errors.New("is a patch, where a whole configuration is expected: give it with -f")
		}
		return c.visit(o)
	})
	if err != nil || record.value != nil {
		return record.value, err
	}
	networks, err := c.networks([]string{path})
	if errors.Is(err, errNoNetwork) {
		return nil, fmt.Errorf("%s: holds neither the %s ConfigMap nor a Network object", displayName(path), recordName)
	}
	return config.Merge(networks.Operator, networks.Cluster), err
}

// decodeRecord returns nil for any other object. As in the operator, fields from other releases are no error.
func decodeRecord(o object) (*operv1.NetworkSpec, error) {
	spec := &operv1.NetworkSpec{}
	if o.Kind == "" && o.has("defaultNetwork") {
		return spec, decodeKnown(o.document, spec)
	}
	if o.Kind != "ConfigMap" || o.name != recordName {
		return nil, nil
	}
	var configMap struct {
		Data map[string]string `json:"data"`
	}
	if err := decodeKnown(o.document, &configMap); err != nil {
		return nil, err
	}
	text := configMap.Data[recordKey]
	if text == "" {
		return nil, fmt.Errorf(`"data.%s": is missing from the %s ConfigMap`, recordKey, recordName)
	}
	return spec, within(`"data.`+recordKey+`"`, decodeKnown([]byte(text), spec))
}

type collector struct {
	operator found[operv1.NetworkSpec]
	cluster  found[configv1.NetworkSpec]
	install  found[installConfig]
	edits    Edits
	site     site
}

func (c *collector) visit(o object) (used bool, err error) {
	switch {
	case o.typeMeta == typeMeta{operv1.GroupVersion.String(), networkKind}:
		return true, collectSpec(c, &c.operator, &c.edits.Operator, o, operv1.GroupName)
	case o.typeMeta == typeMeta{configv1.GroupVersion.String(), networkKind}:
		return true, collectSpec(c, &c.cluster, &c.edits.Cluster, o, configv1.GroupName)
	case o.isPatch():
		patch, err := newPatch(o)
		c.edits.Patches = append(c.edits.Patches, patch)
		return true, err
	case isInstallConfig(o):
		install, err := decodeInstallConfig(o)
		if err != nil {
			return true, err
		}
		return true, c.install.set(install, o, "install-config", "")
	case resemblesNetwork(o):
		return true, fmt.Errorf(`"apiVersion" %.80q with "kind" %.80q is not known: a Network has kind %s and apiVersion %s or %s`,
			o.APIVersion, o.Kind, networkKind, operv1.GroupVersion, configv1.GroupVersion)
	case o.Kind == "":
		return false, o.source.unrelated(`"kind": is missing: give whole Kubernetes objects, a patch of a spec, or an install-config.yaml`)
	}
	return false, c.site.visit(o)
}

func collectSpec[T any](c *collector, into *found[T], edit **Edit, o object, group string) error {
	var network struct {
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Metadata   metav1.ObjectMeta `json:"metadata"`
		Spec       T                 `json:"spec"`
		Status     json.RawMessage   `json:"status"`
	}
	document, dropped := withoutMisplaced(o.document, group)
	if err := errors.Join(decodeStrict(document, &network), json.Unmarshal(document, &o.fields)); err != nil {
		return err
	}
	if o.name != "" && o.name != singleton {
		return fmt.Errorf(`"metadata.name": the operator would ignore a Network named %.80q: name it %s`, o.name, singleton)
	}
	if metadata := network.Metadata; *edit == nil {
		*edit = &Edit{File: o.source.name, Spec: json.RawMessage("{}"), Replaces: metadata.ResourceVersion != "" || metadata.UID != "", Generation: metadata.Generation}
		c.edits.Warnings = append(c.edits.Warnings, dropped...)
		if o.has("spec") && string(o.fields["spec"]) != "null" {
			(*edit).Spec = o.fields["spec"]
		}
	}
	return into.set(&network.Spec, o, "Network."+group, "spec")
}

// resemblesNetwork keeps a Network with a misspelt type from being passed over as someone else's object.
func resemblesNetwork(o object) bool {
	if o.name != singleton {
		return false
	}
	var spec map[string]json.RawMessage
	_ = json.Unmarshal(o.fields["spec"], &spec) // any other shape is no resemblance
	return strings.EqualFold(o.Kind, networkKind) || slices.ContainsFunc(
		[]string{"defaultNetwork", "networkType", "additionalNetworks", "serviceNetwork"},
		func(field string) bool { return spec[field] != nil })
}

var errNoNetwork = errors.New("found no Network object and no install-config.yaml")

func (c *collector) networks(paths []string) (Networks, error) {
	networks := Networks{Operator: c.operator.value, Cluster: c.cluster.value, Edits: c.edits}
	if install := c.install.value; install != nil {
		if err := install.addTo(&networks, c.operator.file, c.cluster.file); err != nil {
			return Networks{}, within(c.install.file, err)
		}
	} else if c.edits.IsZero() {
		return Networks{}, within(displayNames(paths), errNoNetwork)
	}
	err := c.site.addTo(&networks)
	return networks, err
}
