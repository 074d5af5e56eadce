// Package controller lists the controllers that run beside the main pass. Each has a folder here.
//
// These hold for all of them:
//
//   - They act on the guest cluster, run when something that they read changes, and write
//     only what differs.
//   - Bad input keeps the last good output, and stops no other controller. One without a
//     Source only logs its failures, unless it passes a limit.
//   - A missing optional API is no error. The controller starts work when the API arrives.
//   - What is cached is narrowed by name or label, and trimmed to the fields that are used.
//   - The management state Unmanaged stops the main pass, console and connectivity. The
//     others go on.
//
// # Differences from upstream
//
//   - The signer leaves alone a request that is issued or denied, checks a request's own
//     signature, and draws serial numbers at random. While its CA is missing or damaged a
//     request stays pending, where upstream fails it or panics.
//   - noProxy follows a widened pod network. Probes of the proxy have a deadline, and hide
//     the password.
//   - One ConfigMap that refuses the CA bundle does not keep it from the others.
//   - Of two EgressRouters in a namespace the oldest wins, where upstream's overwrite each
//     other.
//   - Degraded clears when a failing OperatorPKI or EgressRouter is deleted, and not only
//     at a restart.
//   - A missing platform status, redirect or node name is skipped, where upstream panics.
//   - The connectivity checks take their settings from Network.operator, not
//     OpenShiftAPIServer, and a change of Reachable is written at once.
//   - The dashboards are netop's own panels over the same metrics.
package controller
