package main

import "github.com/spf13/cobra"

// newInputTopic is "netop help input".
func newInputTopic() *cobra.Command {
	return &cobra.Command{
		Use:   "input",
		Short: "The files, patches and gathered clusters that the commands take",
		Long: `The configuration is Network.operator.openshift.io/cluster, Network.config.openshift.io/cluster, or both.
validate and render also take an install-config.yaml, with the installer's defaults. Its credentials are never
printed, and outside "networking" an unknown top-level field is only noted, since newer installers add fields.

Files (-f)

A file is YAML or JSON, with several documents or a List if you like. Output of "oc get -o yaml", CRLF, a UTF-8 or
UTF-16 byte order mark, comments, anchors and merge keys make no difference. "-f *.yaml" works.

A folder stands for its .yaml, .yml and .json files, without subfolders or hidden files. In an installer's folder,
or its manifests, the Infrastructure gives the platform, the FeatureGate the gates, and the copy of the
install-config the machines.

Unrelated objects and equal copies of a Network are passed over. A field of the other Network, such as networkType
in Network.operator, is dropped with a warning, as the API server drops it.

These are errors, which name the file and the field:
  - a misspelt or duplicate field, a wrong type, or two objects that conflict
  - a Network with a misspelt kind or group, or a name other than "cluster"
  - a file over 2 MiB, or aliases that expand past that; in a folder, a larger file with no Network is passed over

Patches (-p, --patch-file or -f)

A patch is the body of an "oc patch": a merge or JSON patch, in JSON or YAML. It is for Network.config if that has
all its fields, as with the address ranges, and otherwise for Network.operator. It changes the objects of -f, or
else those of the cluster, of --from or of --previous.

Gathered clusters (--from)

This is the folder that "oc adm must-gather" or "oc adm inspect" wrote, or a zip, tar, tar.gz or tar.bz2 of it.
validate and plan also recognize one under -f. It is read as a cluster is, and a note names any check that was left
out for want of nodes or pools. A file may have 512 MiB, and an object in it 4 MiB. A hosted cluster cannot be
planned this way, but validate can check a change to one.`,
	}
}
