#!/bin/bash
# The daemon of a cluster whose default network may change. In a live migration it goes by what its own node has booted with.
set -e
/entrypoint/cnibincopy.sh
folder=/etc/cni/net.d/multus.d plugin=sdn
[[ ! -d /sys/class/net/br-ex ]] || plugin=ovn
config=$folder/daemon-config-lm-$plugin.json
[[ -e $config ]] || config=$folder/daemon-config.json

# The daemon would give up after 45 seconds. The file is read each time, since a migration changes it.
echo "waiting for the readinessindicatorfile of $config"
until ready=$(sed -n 's/.*"readinessindicatorfile": *"\([^"]*\)".*/\1/p' "$config") && [[ -z $ready || -e $ready ]]; do
  sleep 1
done
exec /usr/src/multus-cni/bin/multus-daemon --config "$config"
