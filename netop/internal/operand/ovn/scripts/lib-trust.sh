#!/bin/bash
imported=/tmp/imported-ca-bundle.crt

# Makes libreswan trust exactly the CAs of the bundle. The monitor would
# import only the first CA of its file, and only as it starts.
trust_authorities() {
  local database=sql:/var/lib/ipsec/nss end='-----END CERTIFICATE-----' bundle rest listed name count=0
  bundle=$(</signer-ca/ca-bundle.crt)
  [[ $bundle == *"$end"* ]] || fail "/signer-ca/ca-bundle.crt has no certificate"

  listed=$(certutil -L -d "$database")
  while read -r name _; do
    [[ $name != netop_ca_* && $name != ovs_cert_cacert ]] || certutil -D -d "$database" -n "$name"
  done <<<"$listed"
  rest=$bundle
  while [[ $rest == *"$end"* ]]; do
    certutil -A -d "$database" -n "netop_ca_$((++count))" -t CT,, -a <<<"${rest%%"$end"*}$end"
    rest=${rest#*"$end"}
  done
  echo "$bundle" >"$imported"
}

# A new CA must be known before a peer presents a certificate from it. An emptied bundle changes nothing.
follow_authorities() {
  if [[ -f $imported && -s /signer-ca/ca-bundle.crt && $(</signer-ca/ca-bundle.crt) != "$(<"$imported")" ]]; then
    trust_authorities
  fi
}
