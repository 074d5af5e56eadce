package commit

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/go-logr/logr"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/kube"
	"example.com/netop/internal/control"
	"example.com/netop/internal/names"
	"example.com/netop/render"
)

// The ConfigMap that a gated pass keeps, in the operator's namespace or when hosted in the control plane's.
const (
	SettingsName = "network-operator-settings"
	// SettingsKey has [Gate.Settings].
	SettingsKey = "settings"
	askedKey    = "asked"
)

// asked is what the cluster itself asks for, as a sum for each topic. The next binary reads
// it, and one that took its own change for the cluster's would restart every cluster at once. So
// a topic's sum is made of plain values and never changes its meaning: a new value takes a new topic.
type asked map[string]string

func (g *Gate) askedBy(in *render.Input, generation int64) asked {
	sum := func(values ...any) string { return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", values))) }
	proxy := in.Cluster.Proxy
	topics := asked{
		"spec":    strconv.FormatInt(generation, 10),
		"release": sum(in.Release.Version, in.Release.Image),
		"proxy":   sum(proxy.HTTPProxy, proxy.HTTPSProxy),
	}
	for topic, value := range g.Asked {
		topics["embedder/"+topic] = sum(value)
	}
	tls := in.Cluster.TLS
	if in.Hosted != nil {
		plane := in.Hosted.ControlPlane
		tls = plane.TLS
		var tolerations []string
		for _, t := range plane.Tolerations {
			tolerations = append(tolerations, t.Key, string(t.Operator), t.Value, string(t.Effect))
		}
		topics["controlPlane"] = sum(string(plane.Availability), plane.NodeSelector, plane.Labels, tolerations, plane.PriorityClass, plane.RestartDate)
	}
	profile := ptr.Deref(tls.Profile, configv1.TLSSecurityProfile{})
	custom := ptr.Deref(profile.Custom, configv1.CustomTLSProfile{})
	topics["tls"] = sum(string(tls.Adherence), string(profile.Type), string(custom.MinTLSVersion), custom.Ciphers)
	return topics
}

// differs goes by the topics that both know.
func (a asked) differs(stored *corev1.ConfigMap) bool {
	var before asked
	if stored == nil || json.Unmarshal([]byte(stored.Data[askedKey]), &before) != nil {
		return false
	}
	for topic, sum := range a {
		if was, known := before[topic]; known && was != sum {
			return true
		}
	}
	return false
}

func (c *Committer) settingsHome() (_ kube.Cluster, namespace string) {
	if hosted := c.Snapshot.ControlPlane; hosted != nil {
		return c.env.Management, hosted.Namespace
	}
	return c.env.Guest, names.OperatorNamespace
}

// readSettings and writeSettings do without the ConfigMap under a Role that names the ones it allows.
func (c *Committer) readSettings(ctx context.Context) (*corev1.ConfigMap, error) {
	if c.gated.settingsRefused {
		return nil, nil
	}
	cluster, namespace := c.settingsHome()
	stored, err := kube.Find[corev1.ConfigMap](ctx, cluster, namespace, SettingsName)
	return stored, c.settingsError(ctx, err)
}

func (c *Committer) writeSettings(ctx context.Context, stored *corev1.ConfigMap, now asked) error {
	encoded, err := json.Marshal(now)
	if err != nil || c.gated.settingsRefused || stored != nil && stored.Data[askedKey] == string(encoded) && stored.Data[SettingsKey] == c.Gate.Settings {
		return err
	}
	cluster, namespace := c.settingsHome()
	wanted := core.ConfigMap(SettingsName, namespace).WithData(map[string]string{askedKey: string(encoded), SettingsKey: c.Gate.Settings})
	if err := cluster.Apply(ctx, wanted, client.FieldOwner(manager), client.ForceOwnership); err != nil {
		return c.settingsError(ctx, fmt.Errorf("writing ConfigMap %s/%s: %w", namespace, SettingsName, err))
	}
	return nil
}

func (c *Committer) settingsError(ctx context.Context, err error) error {
	if c.gated.settingsRefused = apierrors.IsForbidden(err); c.gated.settingsRefused {
		logr.FromContextOrDiscard(ctx).Error(err, "going on without the stored settings")
		return nil
	}
	return control.Transient(applyFailed, err)
}
