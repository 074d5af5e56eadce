// Package pki keeps a CA, its bundle and one certificate for each OperatorPKI,
// in the form that upstream stores them, so that either adopts the other's.
//
// An OperatorPKI named NAME gets these beside it, and they outlive it:
//
//   - Secret NAME-ca, a self-signed RSA 2048 CA. It lasts 3650 days, and is renewed at 80%
//     of that.
//   - ConfigMap NAME-ca, whose ca-bundle.crt has the current CA and every earlier,
//     unexpired one. It is updated before a new CA signs anything.
//   - Secret NAME-cert, a server and client certificate for spec.targetCert.commonName. It
//     lasts 182.5 days, or 2 hours with the gate ShortCertRotation. It is renewed at half
//     of that, once the CA is older than a tenth of it, and at 80% regardless.
//
// Expiry is checked every five minutes. The certificate is also reissued if it is damaged,
// its name changed or its issuer left the bundle. A CA or certificate that is not valid for
// another five minutes is replaced. A damaged CA is reported and not replaced: restore it
// from a backup, or delete it to get a new one.
//
// With the gate ConfigurablePKI, a new key is of the kind that PKI/cluster asks for. A key
// that exists stays until it is due.
package pki
