package kubeproxy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"example.com/internal/dialect"
	"example.com/netop/internal/operand/build"
)

// ownMetricsPort is where kube-proxy itself serves metrics, whichever port is the public one.
const ownMetricsPort = 29102

// configuration is the part of KubeProxyConfiguration that the spec can set.
// A pointer stands where kube-proxy tells zero from unset.
type configuration struct {
	APIVersion         string          `json:"apiVersion"`
	Kind               string          `json:"kind"`
	Mode               string          `json:"mode,omitzero"`
	BindAddress        string          `json:"bindAddress,omitzero"`
	HealthzBindAddress string          `json:"healthzBindAddress"`
	MetricsBindAddress string          `json:"metricsBindAddress"`
	ClusterCIDR        string          `json:"clusterCIDR,omitzero"`
	NodePortAddresses  []string        `json:"nodePortAddresses,omitzero"`
	PortRange          string          `json:"portRange,omitzero"`
	ConfigSyncPeriod   metav1.Duration `json:"configSyncPeriod,omitzero"`
	EnableProfiling    bool            `json:"enableProfiling,omitzero"`
	ShowHiddenMetrics  string          `json:"showHiddenMetricsForVersion,omitzero"`
	DetectLocalMode    string          `json:"detectLocalMode,omitzero"`
	DetectLocal        detectLocal     `json:"detectLocal,omitzero"`
	IPTables           iptables        `json:"iptables,omitzero"`
	NFTables           nftables        `json:"nftables,omitzero"`
	IPVS               ipvs            `json:"ipvs,omitzero"`
	Conntrack          conntrack       `json:"conntrack,omitzero"`
}

type detectLocal struct {
	BridgeInterface     string `json:"bridgeInterface,omitzero"`
	InterfaceNamePrefix string `json:"interfaceNamePrefix,omitzero"`
}

type iptables struct {
	MasqueradeBit      *int32          `json:"masqueradeBit,omitzero"`
	MasqueradeAll      bool            `json:"masqueradeAll,omitzero"`
	LocalhostNodePorts *bool           `json:"localhostNodePorts,omitzero"`
	SyncPeriod         metav1.Duration `json:"syncPeriod,omitzero"`
	MinSyncPeriod      metav1.Duration `json:"minSyncPeriod,omitzero"`
}

type nftables struct {
	MasqueradeBit *int32          `json:"masqueradeBit,omitzero"`
	MasqueradeAll bool            `json:"masqueradeAll,omitzero"`
	SyncPeriod    metav1.Duration `json:"syncPeriod,omitzero"`
	MinSyncPeriod metav1.Duration `json:"minSyncPeriod,omitzero"`
}

type ipvs struct {
	SyncPeriod    metav1.Duration `json:"syncPeriod,omitzero"`
	MinSyncPeriod metav1.Duration `json:"minSyncPeriod,omitzero"`
	Scheduler     string          `json:"scheduler,omitzero"`
	ExcludeCIDRs  []string        `json:"excludeCIDRs,omitzero"`
	StrictARP     bool            `json:"strictARP,omitzero"`
	TCPTimeout    metav1.Duration `json:"tcpTimeout,omitzero"`
	TCPFinTimeout metav1.Duration `json:"tcpFinTimeout,omitzero"`
	UDPTimeout    metav1.Duration `json:"udpTimeout,omitzero"`
}

type conntrack struct {
	MaxPerCore            *int32          `json:"maxPerCore,omitzero"`
	Min                   *int32          `json:"min,omitzero"`
	TCPEstablishedTimeout metav1.Duration `json:"tcpEstablishedTimeout,omitzero"`
	TCPCloseWaitTimeout   metav1.Duration `json:"tcpCloseWaitTimeout,omitzero"`
	TCPBeLiberal          bool            `json:"tcpBeLiberal,omitzero"`
}

type settings struct {
	// file is JSON, which is YAML too.
	file                    string
	healthPort, metricsPort int32
}

// EmbeddedConfig is the configuration file of a plugin that has kube-proxy
// built in. The spec's arguments take the place of defaults, but not of fixed ones.
func EmbeddedConfig(spec *operv1.NetworkSpec, defaults, fixed map[string]string, metricsPort int32) (string, error) {
	a := argumentsOf(spec, defaults)
	a.keepTo(dialect.Of(dialect.Usual))
	maps.Copy(a.unread, fixed)
	s, err := a.settings(metricsPort)
	return s.file, err
}

func settingsOf(spec *operv1.NetworkSpec, release dialect.Dialect) (settings, error) {
	a := argumentsOf(spec, nil)
	a.keepTo(release)
	return a.settings(ownMetricsPort)
}

// keepTo refuses the arguments that came with a later release.
func (a *arguments) keepTo(release dialect.Dialect) {
	lack := release.Lacks(func(d dialect.Dialect) bool { return d.KubeProxyNFTables })
	for _, name := range []string{
		"conntrack-tcp-be-liberal", "nftables-masquerade-all", "nftables-masquerade-bit", "nftables-min-sync-period", "nftables-sync-period", "nodeport-addresses",
	} {
		if lack != nil && a.text(name) != "" {
			a.refuse(name, lack)
		}
	}
}

func (a *arguments) settings(loopbackMetricsPort int32) (settings, error) {
	s := settings{healthPort: ptr.Deref(a.number("healthz-port"), 10255), metricsPort: ptr.Deref(a.number("metrics-port"), 9102)}
	nodePortAddresses := a.list("node-port-addresses")
	if asKubeProxySpellsIt := a.list("nodeport-addresses"); asKubeProxySpellsIt != nil {
		nodePortAddresses = asKubeProxySpellsIt
	}
	s.file = build.JSON(configuration{
		APIVersion:         "kubeproxy.config.k8s.io/v1alpha1",
		Kind:               "KubeProxyConfiguration",
		Mode:               a.text("proxy-mode"),
		BindAddress:        a.text("bind-address"),
		HealthzBindAddress: a.listener("healthz-bind-address", s.healthPort),
		MetricsBindAddress: a.listener("metrics-bind-address", loopbackMetricsPort),
		ClusterCIDR:        a.text("cluster-cidr"),
		NodePortAddresses:  nodePortAddresses,
		PortRange:          a.text("proxy-port-range"),
		ConfigSyncPeriod:   a.duration("config-sync-period"),
		EnableProfiling:    a.on("enable-profiling"),
		ShowHiddenMetrics:  a.text("show-hidden-metrics-for-version"),
		DetectLocalMode:    a.text("detect-local-mode"),
		DetectLocal:        detectLocal{a.text("pod-bridge-interface"), a.text("pod-interface-name-prefix")},
		IPTables: iptables{
			MasqueradeBit:      a.number("iptables-masquerade-bit"),
			MasqueradeAll:      a.on("masquerade-all"),
			LocalhostNodePorts: parsed(a, "iptables-localhost-nodeports", strconv.ParseBool),
			SyncPeriod:         a.duration("iptables-sync-period"),
			MinSyncPeriod:      a.duration("iptables-min-sync-period"),
		},
		NFTables: nftables{
			MasqueradeBit: a.number("nftables-masquerade-bit"),
			MasqueradeAll: a.on("nftables-masquerade-all"),
			SyncPeriod:    a.duration("nftables-sync-period"),
			MinSyncPeriod: a.duration("nftables-min-sync-period"),
		},
		IPVS: ipvs{
			SyncPeriod:    a.duration("ipvs-sync-period"),
			MinSyncPeriod: a.duration("ipvs-min-sync-period"),
			Scheduler:     a.text("ipvs-scheduler"),
			ExcludeCIDRs:  a.list("ipvs-exclude-cidrs"),
			StrictARP:     a.on("ipvs-strict-arp"),
			TCPTimeout:    a.duration("ipvs-tcp-timeout"),
			TCPFinTimeout: a.duration("ipvs-tcp-fin-timeout"),
			UDPTimeout:    a.duration("ipvs-udp-timeout"),
		},
		Conntrack: conntrack{
			MaxPerCore:            a.number("conntrack-max-per-core"),
			Min:                   a.number("conntrack-min"),
			TCPEstablishedTimeout: a.duration("conntrack-tcp-timeout-established"),
			TCPCloseWaitTimeout:   a.duration("conntrack-tcp-timeout-close-wait"),
			TCPBeLiberal:          a.on("conntrack-tcp-be-liberal"),
		},
	})
	for _, name := range slices.Sorted(maps.Keys(a.unread)) {
		a.refuse(name, errors.New("is not a supported argument"))
	}
	return s, errors.Join(a.errs...)
}

// arguments are kube-proxy's command-line flags, as the spec gives them. Each is read once.
type arguments struct {
	unread map[string]string
	errs   []error
}

func argumentsOf(spec *operv1.NetworkSpec, defaults map[string]string) *arguments {
	proxy := cmp.Or(spec.KubeProxyConfig, &operv1.ProxyConfig{})
	values := map[string]string{"proxy-mode": "iptables", "bind-address": proxy.BindAddress, "iptables-sync-period": proxy.IptablesSyncPeriod}
	if len(spec.ClusterNetwork) == 1 {
		values["cluster-cidr"] = spec.ClusterNetwork[0].CIDR
	}
	maps.Copy(values, defaults)
	for name, given := range proxy.ProxyArguments {
		if len(given) > 0 {
			values[name] = given[len(given)-1]
		}
	}
	return &arguments{unread: values}
}

func (a *arguments) refuse(name string, err error) {
	a.errs = append(a.errs, fmt.Errorf("spec.kubeProxyConfig.proxyArguments[%q]: %w", name, err))
}

func (a *arguments) text(name string) string {
	defer delete(a.unread, name)
	return a.unread[name]
}

// parsed is nil for an argument that is missing or empty.
func parsed[T any](a *arguments, name string, parse func(string) (T, error)) *T {
	text := a.text(name)
	if text == "" {
		return nil
	}
	value, err := parse(text)
	if err != nil {
		a.refuse(name, err)
	}
	return &value
}

func (a *arguments) on(name string) bool { return ptr.Deref(parsed(a, name, strconv.ParseBool), false) }

func (a *arguments) number(name string) *int32 {
	return parsed(a, name, func(text string) (int32, error) {
		n, err := strconv.ParseInt(text, 10, 32)
		return int32(n), err
	})
}

func (a *arguments) duration(name string) metav1.Duration {
	return metav1.Duration{Duration: ptr.Deref(parsed(a, name, time.ParseDuration), 0)}
}

func (a *arguments) list(name string) []string {
	if text := a.text(name); text != "" {
		return strings.Split(text, ",")
	}
	return nil
}

func (a *arguments) listener(name string, port int32) string {
	return net.JoinHostPort(cmp.Or(a.text(name), "0.0.0.0"), strconv.Itoa(int(port)))
}
