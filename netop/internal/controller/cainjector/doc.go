// Package cainjector copies the cluster's trusted CA bundle into every ConfigMap that asks for it.
//
// A ConfigMap asks with the label config.openshift.io/inject-trusted-cabundle: "true", and
// gets the key ca-bundle.crt. Other keys are left alone, and removing the label leaves the
// data.
//
// These are left as they are, and the operator is Degraded with InvalidInjectorConfig until
// the label is removed:
//
//   - The one that spec.trustedCA of Proxy/cluster names, since the bundle is made from it.
//   - One in openshift-config with certificates that the injector did not write, which may
//     be the administrator's only copy.
//   - The bundle of an OperatorPKI, or any labelled
//     auth.openshift.io/managed-certificate-type: ca-bundle. A private trust root must not
//     gain the public CAs.
//   - One whose ca-bundle.crt another of netop's controllers writes, since the two would
//     undo each other.
package cainjector
