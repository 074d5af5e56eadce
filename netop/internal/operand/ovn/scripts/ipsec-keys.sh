#!/bin/bash
# Gives Open vSwitch a certificate that lasts another six months. The key never leaves the node.
if dormant; then
  exit 0
fi
use_node_identity

keys=${KEYS_DIR:-/etc/openvswitch/keys}
key=$keys/ipsec-privkey.pem
request=$keys/ipsec-req.pem
certificate=$keys/ipsec-cert.pem
authority=$keys/ipsec-cacert.pem
host=$(hostname)

write_request() {
  openssl req -new -text "$@" -addext "subjectAltName = DNS:$chassis" \
    -subj "/C=US/O=ovnkubernetes/OU=kind/CN=$chassis" -key "$key" -out "$request"
}

submit_request() {
  kubectl create -f - <<CSR
{"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest",
 "metadata": {"generateName": "ipsec-csr-$host-", "labels": {"k8s.ovn.org/ipsec-csr": "$host"}},
 "spec": {"signerName": "network.openshift.io/signer", "usages": ["ipsec tunnel"], "request": "$(base64 -w0 "$request")"}}
CSR
}

fetch_signed() {
  signed=$(kubectl get csr "-lk8s.ovn.org/ipsec-csr=$host" --sort-by=.metadata.creationTimestamp \
    -o 'jsonpath={.items[-1:].status.certificate}') && [[ -n $signed ]]
}

# One that was signed by a clock that ran ahead would not expire, and no peer would accept it.
is_usable() {
  local dates start
  dates=$(openssl x509 -noout -dates -checkend 15770000 -in "$certificate") || return
  start=${dates#*notBefore=}
  (($(date -d "${start%%$'\n'*}" +%s) < $(date +%s) + 300))
}

if ! is_usable; then
  # Peers look the certificate up by the name of its chassis.
  chassis=$(ovs-vsctl --retry -t 60 get Open_vSwitch . external-ids:system-id)
  chassis=${chassis//\"/}
  mkdir -p "$keys"
  umask 077
  openssl genrsa -out "$key" 2048
  write_request -extensions v3_req || write_request # not every openssl.cnf has that section
  submit_request
  retry 61 1 fetch_signed || fail "the operator has not signed the request of $host"
  base64 -d <<<"$signed" | openssl x509 -outform pem -text -out "$certificate"
  renewed=true
fi

# A peer's certificate may be from any of these while the CA is being replaced.
cp /signer-ca/ca-bundle.crt "$authority"

ovs-vsctl --retry -t 60 set Open_vSwitch . \
  "other_config:certificate=$certificate" "other_config:private_key=$key" "other_config:ca_cert=$authority"

# A monitor reads the files as it starts, and the host's own outlives this pod.
if [[ -n $renewed ]] && host_monitors; then
  on_host systemctl restart openvswitch-ipsec
fi
