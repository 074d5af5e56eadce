#!/bin/bash
# The CNI plugin of a DPU, where only pods on the host's network can run.
refuse() {
  printf '{"cniVersion": "0.4.0", "code": %d, "msg": "%s", "details": "%s"}\n' "$@"
  exit 1
}

case $CNI_COMMAND in
  DEL | GET) ;;
  VERSION) echo '{"cniVersion": "0.4.0", "supportedVersions": ["0.3.0", "0.3.1", "0.4.0"]}' ;;
  ADD) refuse 7 "Not Supported" "A pod on a DPU needs hostNetwork: true" ;;
  *) refuse 4 "Invalid Configuration" "CNI_COMMAND must be ADD, DEL, GET or VERSION" ;;
esac
