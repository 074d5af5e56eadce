package snapshot

import (
	"context"
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"

	"example.com/internal/dialect"
	"example.com/internal/kube"
	"example.com/internal/marks"
	"example.com/netop/config"
	"example.com/netop/internal/control"
	"example.com/netop/internal/names"
)

// keepSDN stops a pass that would take a running OpenShiftSDN to a release without it. That
// release names no image for it, so the pass would take it for a third party's plugin and prune it.
func (r *Reader) keepSDN(ctx context.Context, applied *operv1.NetworkSpec) error {
	if applied == nil || applied.DefaultNetwork.Type != operv1.NetworkTypeOpenShiftSDN && config.MigrationTarget(applied) == "" {
		return nil
	}
	const reason = "UnsupportedUpgrade"
	release, supported := dialect.Of(r.Release.Version), r.Plugin != nil && r.Plugin.Rules.Type == operv1.NetworkTypeOpenShiftSDN
	if supported && release.OpenShiftSDN {
		return nil
	}
	for _, name := range []string{names.SDNNode, names.SDNController} {
		daemons, err := kube.Find[appsv1.DaemonSet](ctx, r.Guest, names.SDNNamespace, name, rolloutChanges())
		if err != nil {
			return err
		}
		if daemons == nil || daemons.Labels[marks.StatusLabel] == "" {
			continue
		}
		switch running := daemons.Annotations[marks.VersionAnnotation]; {
		case running != "" && !release.OpenShiftSDN && dialect.Of(running).Name != release.Name:
			return control.Fault(reason, fmt.Errorf("OpenShiftSDN runs %.80s, and OpenShift %s does not have it. No operand was changed. "+
				"Go back to %.80[1]s, migrate to OVNKubernetes there ('netop plan' shows how), and upgrade once that has ended", running, release.Name))
		case !supported:
			return control.Fault(reason, fmt.Errorf("DaemonSet %s/%s runs OpenShiftSDN, which this operator was started without. No operand was changed. "+
				"Start it with SDN_IMAGE, or with sdn.Plugin in its options, until the cluster has been migrated to OVNKubernetes", names.SDNNamespace, name))
		}
		return nil
	}
	return nil
}
