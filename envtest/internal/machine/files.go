package machine

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"strings"

	"k8s.io/apimachinery/pkg/util/uuid"
)

// What the kubelet and kube-proxy expect [Machine.Install] to have written.
const (
	CAFile              = "/etc/kubernetes/kubelet-ca.crt"
	KubeletKubeconfig   = "/var/lib/kubelet/kubeconfig"
	KubeProxyKubeconfig = "/etc/kubernetes/kube-proxy.kubeconfig"
)

const (
	resolverFile = "/etc/resolv.conf"
	cniConfigDir = "/etc/kubernetes/cni/net.d"
)

// kubeletConfig leaves the disk and memory, which are the real machine's, to it.
const kubeletConfig = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: "::"
authentication: {anonymous: {enabled: false}, webhook: {enabled: false}, x509: {clientCAFile: %s}}
authorization: {mode: AlwaysAllow}
clusterDNS: [%q]
clusterDomain: cluster.local
cgroupDriver: cgroupfs
failCgroupV1: false
failSwapOn: false
protectKernelDefaults: true
oomScoreAdj: 0
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: 0%%}
localStorageCapacityIsolation: false
`

// containerdConfig asks for nothing that a virtual machine or a container may withhold.
const containerdConfig = `version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = %q
restrict_oom_score_adj = true
disable_apparmor = true
disable_hugetlb_controller = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "/var/lib/cni/bin"
conf_dir = %q
`

func (m *Machine) systemFiles() map[string]string {
	id := string(uuid.NewUUID())
	return map[string]string{
		"/usr/lib/envtest/init.sh":        script("init"),
		"/usr/lib/envtest/switch.sh":      script("switch"),
		"/etc/containerd/config.toml":     fmt.Sprintf(containerdConfig, m.SandboxImage, cniConfigDir),
		"/etc/kubernetes/kubelet.conf":    fmt.Sprintf(kubeletConfig, CAFile, m.DNS),
		"/etc/machine-id":                 strings.ReplaceAll(id, "-", "") + "\n",
		"/etc/openvswitch/system-id.conf": id + "\n",
		"/etc/hostname":                   m.Name + "\n",
		"/etc/hosts":                      "127.0.0.1 localhost\n::1 localhost\n",
		resolverFile:                      fmt.Sprintf("nameserver %s\n", m.DNS),
	}
}

// BridgeNetwork returns the path and content of a CNI configuration that puts pods on a bridge.
func BridgeNetwork(subnets []netip.Prefix, mtu int) (path string, content []byte) {
	type pool struct {
		Subnet netip.Prefix `json:"subnet"`
	}
	var pools [][]pool
	for _, subnet := range subnets {
		pools = append(pools, []pool{{subnet}})
	}
	ranges, _ := json.Marshal(pools) // prefixes always encode
	return cniConfigDir + "/10-bridge.conflist", fmt.Appendf(nil, `{"cniVersion": "1.0.0", "name": "bridge", "plugins": [
  {"type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true, "mtu": %d,
   "ipam": {"type": "host-local", "dataDir": "/run/cni-addresses", "ranges": %s}},
  {"type": "portmap", "capabilities": {"portMappings": true}}]}
`, mtu, ranges)
}
