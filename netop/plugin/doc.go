// Package plugin is how a default network joins an operator, as netop.Options.Plugin. OVN-Kubernetes is built in as
// one, package sdn is a second, and examples/packets has a small third, which docs/plugin.md explains step by step.
//
// A [Plugin] needs a name and a Render function. Its objects are applied, repaired, counted in the status and deleted like
// the built-in ones. In each pass the operator completes and checks the spec by the plugin's Rules. If the
// spec is accepted, it reads the Workloads, calls Observe, and then calls Render.
//
// # Defaults and safe changes
//
// [config.PluginRules] hold the defaults, what is invalid or doubtful, and which changes a running cluster cannot
// take. A refused spec changes nothing that runs. With NeedsHostMTU the nodes are probed first, and
// [render.Cluster.HostMTU] is set. With an MTU in the rules, the pods' MTU is derived from that, checked and migrated.
//
// # Upgrading in order
//
// List DaemonSets and Deployments in [Plugin.Workloads] to see them in [render.Live]. To make one wait for
// another, render it with the annotation [apply.CreateOnlyAnnotation], which leaves it as it is, and say why
// with [render.Builder.Step].
//
// # The other operands
//
// Unless the rules say ProvidesServices, kube-proxy runs by default. [render.PluginTraits] name the file that Multus waits for.
// With Multus on, write that file to /var/run/multus/cni/net.d on the node, and otherwise to
// /etc/kubernetes/cni/net.d. [Plugin.Prepare] can change what the other operands see.
//
// # Migrating
//
// With Migrates in its rules, a plugin can be changed for OVN-Kubernetes in a running cluster, and its
// [Converter] carries the users' settings over.
package plugin
