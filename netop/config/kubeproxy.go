package config

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/utils/ptr"
)

const (
	fieldProxy          = "spec.kubeProxyConfig"
	fieldProxyBind      = fieldProxy + ".bindAddress"
	fieldProxyPeriod    = fieldProxy + ".iptablesSyncPeriod"
	fieldProxyArguments = fieldProxy + ".proxyArguments"

	anyIPv4 = "0.0.0.0"
	anyIPv6 = "::"
)

func deploysKubeProxy(spec *operv1.NetworkSpec, env Environment) bool {
	return ptr.Deref(spec.DeployKubeProxy, !env.rulesOf(spec).ProvidesServices)
}

func fillKubeProxyDefaults(spec *operv1.NetworkSpec, env Environment) {
	setDefault(&spec.DeployKubeProxy, deploysKubeProxy(spec, env))
	if !*spec.DeployKubeProxy {
		return
	}
	setDefault(&spec.KubeProxyConfig, operv1.ProxyConfig{})
	if proxy := spec.KubeProxyConfig; proxy.BindAddress == "" {
		proxy.BindAddress = anyIPv4
		if len(spec.ClusterNetwork) > 0 && isIPv6(spec.ClusterNetwork[0]) {
			proxy.BindAddress = anyIPv6
		}
	}
}

func validateKubeProxy(r *report, spec *operv1.NetworkSpec, env Environment) {
	proxy := spec.KubeProxyConfig
	if proxy == nil {
		return
	}
	if env.rulesOf(spec).ProvidesServices {
		refuseProxySettings(r, proxy, spec.DefaultNetwork.Type)
		return
	}
	durationSyntax().check(r, fieldProxyPeriod, proxy.IptablesSyncPeriod)
	ipSyntax().check(r, fieldProxyBind, proxy.BindAddress)
	for _, name := range slices.Sorted(maps.Keys(proxy.ProxyArguments)) {
		validateProxyArgument(r, name, proxy.ProxyArguments[name], deploysKubeProxy(spec, env) || env.runsPlugin(spec))
	}
}

func refuseProxySettings(r *report, proxy *operv1.ProxyConfig, plugin operv1.NetworkType) {
	const message = "%s handles services itself and takes no kube-proxy settings: remove this field"
	if proxy.IptablesSyncPeriod != "" {
		r.refuse(fieldProxyPeriod, message, plugin)
	}
	// These two addresses are what defaulting writes.
	if !slices.Contains([]string{"", anyIPv4, anyIPv6}, proxy.BindAddress) {
		r.refuse(fieldProxyBind, message, plugin)
	}
	if len(proxy.ProxyArguments) > 0 {
		r.refuse(fieldProxyArguments, message, plugin)
	}
}

func validateProxyArgument(r *report, name string, values []string, deployed bool) {
	field := fmt.Sprintf("%s[%.80q]", fieldProxyArguments, name)
	fixedPort := func(port string) {
		if !slices.Equal(values, []string{port}) {
			r.refuse(field, "this port cannot be moved: remove the argument, or set it to [%q]", port)
		}
	}
	switch {
	case name == "metrics-port":
		fixedPort("9101")
	case name == "healthz-port":
		fixedPort("10256")
	case name == "feature-gates":
		r.refuse(field, "kube-proxy's feature gates cannot be set here: remove the argument")
	case deployed && len(values) > 0:
		if syntax, known := proxyArgumentSyntax(name); known {
			syntax.check(r, field, values[len(values)-1]) // as on a command line, the last value wins
		} else {
			r.refuse(field, "is not a supported kube-proxy argument: correct its name, or remove it")
		}
	}
}

// syntax is a kind of value. The empty string, meaning unset, is of every kind.
type syntax struct {
	description string
	accepts     func(string) bool
}

func (s syntax) check(r *report, field, value string) {
	if value != "" && !s.accepts(value) {
		r.refuse(field, "%.80q cannot be used: write %s", value, s.description)
	}
}

func parses[T any](parse func(string) (T, error)) func(string) bool {
	return func(text string) bool {
		_, err := parse(text)
		return err == nil
	}
}

func durationSyntax() syntax {
	return syntax{"a duration with its unit, such as 30s", parses(time.ParseDuration)}
}

func ipSyntax() syntax {
	return syntax{"an IP address, such as 0.0.0.0", func(text string) bool { return net.ParseIP(text) != nil }}
}

func proxyArgumentSyntax(name string) (syntax, bool) {
	switch name {
	case "bind-address", "healthz-bind-address", "metrics-bind-address":
		return ipSyntax(), true
	case "proxy-port-range":
		return syntax{"a port range, such as 30000-32767", parses(utilnet.ParsePortRange)}, true
	case "cluster-cidr":
		return syntax{"one CIDR, such as 10.128.0.0/14", isCIDR}, true
	case "ipvs-exclude-cidrs", "node-port-addresses":
		return syntax{"CIDRs separated by commas, with no spaces", func(text string) bool {
			return !slices.ContainsFunc(strings.Split(text, ","), func(part string) bool { return !isCIDR(part) })
		}}, true
	case "enable-profiling", "masquerade-all", "iptables-localhost-nodeports", "ipvs-strict-arp":
		return syntax{"true or false", parses(strconv.ParseBool)}, true
	case "iptables-masquerade-bit", "conntrack-max-per-core", "conntrack-min":
		return syntax{"a whole number that fits in 32 bits", parses(func(text string) (int64, error) {
			return strconv.ParseInt(text, 10, 32)
		})}, true
	case "iptables-sync-period", "iptables-min-sync-period", "ipvs-sync-period", "ipvs-min-sync-period",
		"ipvs-tcp-timeout", "ipvs-tcp-fin-timeout", "ipvs-udp-timeout",
		"conntrack-tcp-timeout-established", "conntrack-tcp-timeout-close-wait", "config-sync-period":
		return durationSyntax(), true
	case "proxy-mode", "ipvs-scheduler", "show-hidden-metrics-for-version",
		"detect-local-mode", "pod-bridge-interface", "pod-interface-name-prefix":
		return syntax{"any text", func(string) bool { return true }}, true
	}
	return syntax{}, false
}
