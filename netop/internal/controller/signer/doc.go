// Package signer approves and signs the certificate requests that nodes make for IPsec.
//
// It answers requests to network.openshift.io/signer with the CA in Secret
// openshift-ovn-kubernetes/signer-ca. One from the user system:ovn-node:NAME, where that
// Node exists, is signed with only its subject and DNS names, for 1825 days, or 3 hours
// with the gate ShortCertRotation.
//
// One from any other user fails with CSRInvalidUser, and one that is malformed or wrongly
// signed with CSRDecodeFailure. While the CA is missing, damaged or not valid now, requests
// stay pending.
package signer
