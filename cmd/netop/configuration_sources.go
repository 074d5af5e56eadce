package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"example.com/cmd/netop/internal/input"
	"example.com/cmd/netop/internal/schema"
	"example.com/netop/config"
)

// fromGathered is a gathered cluster's configuration, after the edits.
func (f *configurationFlags) fromGathered(ctx context.Context, reader *input.Reader, from input.Sources) (c configuration, err error) {
	edits, err := reader.Edits(from)
	if err == nil {
		c.notes, err = f.edits.review(edits)
	}
	if err != nil {
		return c, err
	}
	cluster, err := openGathered(ctx, f.gathered)
	if err != nil {
		return c, err
	}
	defer cluster.close()
	state, err := cluster.state(ctx)
	if err = cmp.Or(err, cluster.requireNetwork(state)); err != nil {
		return c, err
	}
	proposal, warnings, err := cluster.guest.propose(ctx, edits)
	if refusal, refused := errors.AsType[*config.Error](err); refused {
		c.refuse("the API server", refusal.Problems...)
	} else if err != nil {
		return c, err
	}
	c.Input, c.warnings = state.input(proposal), warnings
	c.installation.Platform, c.installation.FeatureGates = state.environment.Platform, state.gates
	if state.applied == nil && state.operator != nil {
		c.Previous = &state.operator.Spec
		c.notes = append(c.notes, "ConfigMap applied-cluster was not gathered, so the cluster is taken to run its Network.operator.")
	}
	return c, nil
}

// fromFiles leaves the patches to [configuration.admit].
func (f *configurationFlags) fromFiles(reader *input.Reader, from input.Sources) (c configuration, err error) {
	if len(from.Paths)+len(from.Patches) == 0 {
		return c, errors.New("no input: name a file or folder with -f, standard input with -f -, or a gathered cluster with --from")
	}
	networks, err := reader.Networks(from)
	if err != nil {
		return c, err
	}
	c.Spec, c.Cluster, c.installation, c.edits = networks.Operator, networks.Cluster, networks.Installation, networks.Edits
	c.notes, err = f.edits.review(c.edits)
	c.notes, c.warnings = append(c.notes, c.installation.Notes...), c.edits.Warnings
	return c, err
}

// admit does what an API server would with the objects and patches of files.
func (c *configuration) admit() error {
	if c.Spec == nil && c.Cluster == nil {
		if c.Previous == nil {
			return errors.New("a patch needs a configuration to change: give it with -f, --previous or --from, or use 'netop plan' on the cluster")
		}
		c.Spec = c.Previous
	}
	merged := config.Merge(c.Spec, c.Cluster)
	cluster, err := admitted(c, configv1.GroupName, cmp.Or(c.Cluster, clusterSpecOf(merged)), nil)
	if err != nil {
		return err
	}
	spec, err := admitted(c, operv1.GroupName, cmp.Or(c.Spec, &operv1.NetworkSpec{}), c.Previous)
	if c.Spec = cmp.Or(spec, c.Spec); cluster != nil {
		c.Spec, c.Cluster = config.Merge(c.Spec, cluster), cluster
	}
	return err
}

// admitted has the CRD judge one object. It returns the spec that patches leave of it, or nil if there are none.
func admitted[T any](c *configuration, group string, base, previous *T) (patched *T, err error) {
	written := asWritten(base)
	if object := c.edits.Object(group); object != nil {
		written = object.Spec
	}
	var old, spec schema.Object
	if previous != nil {
		err = utiljson.Unmarshal(asWritten(previous), &old)
	}
	if c.edits.Touches(group) && err == nil {
		var dropped []config.Problem
		if written, dropped, err = c.edits.Patched(group, written); err == nil {
			c.warnings, patched = append(c.warnings, dropped...), new(T)
			err = utiljson.Unmarshal(written, patched)
		}
	}
	if err != nil {
		return nil, err
	}
	if err := utiljson.Unmarshal(written, &spec); err != nil {
		return nil, fmt.Errorf("the spec of Network.%s: %w", group, err)
	}
	_, findings := schema.Admit(group, spec, old, c.Environment.FeatureGates)
	for _, finding := range findings {
		switch {
		case finding.Field == "spec.additionalNetworks": // the operator has its own warning of a repeated name
		case finding.Tolerated:
			c.warnings = append(c.warnings, config.Problem{Field: finding.Field, Message: "the API server would refuse this change: " + finding.Message})
		default:
			c.refuse("the API server", finding.Problem)
		}
	}
	return patched, nil
}

// asWritten is the JSON of a spec without the empty management state that its Go type adds, and the CRD refuses.
func asWritten(spec any) json.RawMessage {
	var fields map[string]json.RawMessage
	text, _ := json.Marshal(spec) // API types always marshal
	_ = json.Unmarshal(text, &fields)
	if string(fields["managementState"]) == `""` {
		delete(fields, "managementState")
	}
	text, _ = json.Marshal(fields)
	return text
}

// clusterSpecOf is the part of a spec that is set in Network.config.
func clusterSpecOf(spec *operv1.NetworkSpec) *configv1.NetworkSpec {
	cluster := &configv1.NetworkSpec{NetworkType: string(spec.DefaultNetwork.Type), ServiceNetwork: spec.ServiceNetwork}
	for _, entry := range spec.ClusterNetwork {
		cluster.ClusterNetwork = append(cluster.ClusterNetwork, configv1.ClusterNetworkEntry(entry))
	}
	return cluster
}
