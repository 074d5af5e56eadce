#!/bin/sh
# The first process of a machine, while it still sees the real one's files. It starts in the machine's folder.
set -eu
for cgroup in cgroups/*; do
  echo 0 >"$cgroup/cgroup.procs"
done

mkdir -p upper work root
mount -t overlay overlay -o lowerdir=files:base,upperdir=upper,workdir=work,index=off root
# An overlay cannot hold the upper layers of the containers' own.
for folder in containerd kubelet; do
  mkdir -p "$folder" "root/var/lib/$folder"
  mount --bind "$folder" "root/var/lib/$folder"
done
for link in shared/*; do
  folder=$(readlink "$link")
  mkdir -p "root$folder"
  mount --bind -o ro "$folder" "root$folder"
done

cd root
mkdir -p .outside
pivot_root . .outside
exec /usr/bin/unshare --cgroup /usr/bin/bash /usr/lib/envtest/init.sh
