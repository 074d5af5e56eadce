#!/bin/bash
# Usage: KUBECONFIG SERVER CA TOKEN_FILE NAMESPACE
set -euo pipefail
file=$1

configure() { kubectl --kubeconfig "$file" config "$@"; }
configure set clusters.default.server "$2"
configure set clusters.default.certificate-authority "$3"
configure set users.admin.tokenFile "$4"
configure set contexts.default.cluster default
configure set contexts.default.user admin
configure set contexts.default.namespace "$5"
configure use-context default
