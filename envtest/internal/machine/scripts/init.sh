#!/bin/bash
# A machine's init. Descriptor 3 hears when it is up, and 4 is the wire's network namespace.
# The first line of standard input starts the kubelet, and its end cuts the power.
set -euo pipefail
shopt -s nullglob

mount_filesystems() {
  mount -t proc proc /proc
  umount --lazy /.outside
  mount -t sysfs sysfs /sys
  mount -t tmpfs -o mode=755 tmpfs /run
  # A /dev of its own keeps the real disks from privileged pods.
  mount -t tmpfs -o mode=755 tmpfs /dev
  mkdir -p /dev/{net,pts,shm} /run/{netns,systemd,openvswitch,envtest} /run/multus/cni/net.d \
    /etc/kubernetes/cni/net.d /etc/systemd/system /var/lib/cni/bin
  mount -t devpts -o newinstance,ptmxmode=666 devpts /dev/pts
  mount -t tmpfs tmpfs /dev/shm
  local device
  for device in 'null c 1 3' 'zero c 1 5' 'full c 1 7' 'random c 1 8' 'urandom c 1 9' 'tty c 5 0' 'net/tun c 10 200'; do
    # shellcheck disable=SC2086 # a name, a type and two numbers
    mknod -m 666 /dev/$device
  done
  ln -s pts/ptmx /dev/ptmx
  ln -s /proc/self/fd /dev/fd
  mkfifo /dev/kmsg
  exec 5<>/dev/kmsg
}

# These belong to the real machine. The kubelet finds the values that it wants, and so writes none.
mask_sysctls() {
  local setting copy
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000 "kernel/random/boot_id=$BOOT_ID"; do
    copy=$(mktemp -p /run/envtest)
    echo "${setting#*=}" >"$copy"
    mount --bind "$copy" "/proc/sys/${setting%=*}"
  done
}

mount_cgroups_v1() {
  local hierarchy folder controller
  mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
  for hierarchy in $CGROUPS_V1; do
    folder=${hierarchy#name=}
    mkdir "/sys/fs/cgroup/$folder"
    mount -t cgroup -o "${hierarchy/#name=/none,name=}" cgroup "/sys/fs/cgroup/$folder"
    for controller in ${folder//,/ }; do
      [[ $controller == "$folder" ]] || ln -s "$folder" "/sys/fs/cgroup/$controller"
    done
  done
}

# Only a cgroup without processes can hand its controllers down.
mount_cgroups_v2() {
  # Mounting with other options than the real machine's would change its own, but not from a cgroup namespace.
  mount -t cgroup2 cgroup2 /sys/fs/cgroup
  mkdir -p /sys/fs/cgroup/{init.scope,system.slice/kubelet.service}
  echo 0 >/sys/fs/cgroup/init.scope/cgroup.procs
  sed -E 's/[^ ]+/+&/g' /sys/fs/cgroup/cgroup.controllers |
    tee /sys/fs/cgroup/cgroup.subtree_control /sys/fs/cgroup/system.slice/cgroup.subtree_control
}

plug_in() {
  local wire=(nsenter --net=/proc/1/fd/4)
  # The kernel may still be taking down the namespace of the last boot.
  "${wire[@]}" ip link delete "$PORT" 2>/dev/null || true
  "${wire[@]}" ip link add "$PORT" mtu 9216 master wire type veth peer name eth0 address "$MAC" mtu "$MTU" netns 1
  "${wire[@]}" ethtool -K "$PORT" tx off
  "${wire[@]}" ip link set "$PORT" up
  exec 4<&-
  ethtool -K eth0 tx off
  ip link set lo up
}

configure_addresses() {
  ip link set "$1" up
  ip address add "$IPV4" dev "$1"
  ip address add "$IPV6" dev "$1" nodad
  ip -4 route add default via "$GATEWAY_IPV4" ${ROUTE_MTU:+mtu "$ROUTE_MTU"}
  ip -6 route add default via "$GATEWAY_IPV6" ${ROUTE_MTU:+mtu "$ROUTE_MTU"}
}

# Each layer of the imported images holds only a link to a folder that all machines share.
# Putting the link in the layer's place saves unpacking anything.
import_images() {
  local link layer
  tar -C "$IMAGES" -c . | ctr --namespace k8s.io images import -
  for link in /var/lib/containerd/io.containerd.snapshotter.v1.overlayfs/snapshots/*/fs/envtest-layer; do
    layer=$(dirname "$link")
    mv "$link" "$layer.link"
    rmdir "$layer"
    mv "$layer.link" "$layer"
  done
  touch /var/lib/containerd/imported
}

# keep LOG COMMAND... restarts a daemon whenever it ends.
keep() {
  while true; do
    "${@:2}" || true
    sleep 1
  done >>"/var/log/$1.log" 2>&1 &
}

kubelet() (
  [[ -n $CGROUPS_V1 ]] || echo 0 >/sys/fs/cgroup/system.slice/kubelet.service/cgroup.procs
  exec "$PROGRAMS/kubelet" --config=/etc/kubernetes/kubelet.conf --kubeconfig=/var/lib/kubelet/kubeconfig --node-ip="$NODE_IP"
)

mount_filesystems
mask_sysctls
if [[ -n $CGROUPS_V1 ]]; then mount_cgroups_v1; else mount_cgroups_v2; fi
mount --make-rshared /
hostname "$NAME"
plug_in
keep syslog busybox syslogd -n -O -
keep containerd containerd
if [[ -n $OPEN_VSWITCH ]]; then
  bash /usr/lib/envtest/switch.sh
  configure_addresses br-ex
  # OpenShift's runtime needs no plugin for a pod's loopback interface, but containerd does.
  cp --update /usr/lib/cni/loopback /var/lib/cni/bin/
else
  configure_addresses eth0
  cp --update /usr/lib/cni/{loopback,bridge,host-local,portmap} /var/lib/cni/bin/
  sysctl -w net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1
fi
if [[ ! -e /var/lib/containerd/imported ]]; then
  until ctr version >/dev/null 2>&1; do sleep 0.1; done
  import_images
fi
echo ready >&3

read -r _
keep kubelet kubelet
if [[ -n $KUBE_PROXY ]]; then
  # The size of the connection table is the real machine's.
  keep kube-proxy "$PROGRAMS/kube-proxy" --kubeconfig=/etc/kubernetes/kube-proxy.kubeconfig --conntrack-max-per-core=0 --oom-score-adj=0
fi
read -r _
