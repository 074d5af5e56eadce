// Package release installs and updates a cluster from signed release payloads, and reports
// on a ClusterVersion, as OpenShift's cluster version operator does. A payload is the
// manifests that a release image holds.
//
// An [Operator] starts from a local payload, which also says whose signatures to trust.
// When spec.desiredUpdate names another release it verifies the image, fetches it, checks
// the preconditions, and applies the manifests run level by run level, waiting for each
// ClusterOperator. Until a release has passed all checks nothing of it is applied, and the
// one accepted before is still reconciled.
//
// [Verify], [Tasks] and [UpdatePath] need no cluster. Importing example.com/netop does not
// link this package, and docs/companions.md shows how to run it from a command. The
// durations below are the defaults of [Timing].
//
// # Taking turns with the cluster version operator
//
// Both work only while they hold the Lease openshift-cluster-version/version, so they never
// write together. A payload contains the other's Deployment, cluster-version-operator,
// which this operator creates without pods and keeps up to date. Its replicas say whose
// turn it is.
//
//   - Scale it to 0, and this operator takes the Lease once that pod has released it.
//   - Scale it to 1, and this operator works until that pod is available, then releases the
//     Lease and stands by. One that starts meanwhile stands by at once.
//
// With [Options.NoLease], or another name or namespace, nothing would keep the two apart,
// so the Deployment is held at zero.
//
// # Payloads
//
// A payload has two folders. Files in manifests are Go templates with .ReleaseImage,
// .ClusterProfile and .Images (from tag to image), and are applied first. Those in
// release-manifests are plain. That folder also has image-references, an ImageStream whose
// name is the version, and release-metadata:
//
//	{"kind": "cincinnati-metadata-v0", "version": "4.22.0"}
//
// Manifests are the .yaml, .yml and .json files directly in each folder, in the order of
// their names. One bad file refuses the whole payload, and the error names every bad file.
//
// A template with an unknown field or function is from a later release, and is skipped. The
// rest is applied, but the release stays Partial, with Failing=True and the reason
// UpdatePayloadFilesSkipped. The release's own operator is then scaled up to finish it.
//
// These annotations of a manifest are obeyed:
//
//   - include.release.openshift.io/PROFILE: "true" is required, and
//     exclude.release.openshift.io/ID: "true" drops it. See [Options.Profile] and
//     [Options.ExcludeID].
//   - release.openshift.io/feature-set: "Default,OKD" keeps it in those feature sets.
//   - release.openshift.io/feature-gate: "A,-B" keeps it while A is on and B is off. It is
//     dropped if feature-set is there too.
//   - release.openshift.io/major-version: "4,-3" keeps a CRD or a FeatureGate by the
//     payload's major version. Any other kind is dropped.
//   - capability.openshift.io/name: "A+B" applies it while all are enabled. If an applied
//     object gains a capability in an update, that is enabled too.
//   - release.openshift.io/create-only: "true" creates it and never updates it.
//   - release.openshift.io/delete: "true" deletes it during an update, and never creates
//     it.
//   - config.openshift.io/inject-proxy: "a,b" gives those containers of a Deployment or
//     DaemonSet the cluster's proxy variables.
//   - config.openshift.io/inject-tls: "true" gives each GenericOperatorConfig or
//     GenericControllerConfig in a ConfigMap the TLS profile of APIServer/cluster.
//
// An entry of the ClusterVersion's spec.overrides with "unmanaged: true" leaves its object
// alone.
//
// # Signatures
//
// The first ConfigMap of the local payload with this annotation holds the keys and the
// stores. Without one, no other release can be verified.
//
//	metadata:
//	  annotations:
//	    release.openshift.io/verification-config-map: ""
//	data:
//	  verifier-public-key-vendor: |   # every such keyring must have signed
//	    -----BEGIN PGP PUBLIC KEY BLOCK-----
//	  store-vendor: https://example.test/signatures   # http, https or file
//
// Signatures are sought in the ConfigMaps of openshift-config-managed labelled
// release.openshift.io/verification-signatures, and then at STORE/sha256=HEX/signature-1 to
// -9. Good ones are saved in the ConfigMap signatures-managed, so a restart needs no store.
// A signature is this document, passed through "gpg --sign":
//
//	{"critical": {"type": "atomic container signature",
//	  "image": {"docker-manifest-digest": "sha256:HEX"},
//	  "identity": {"docker-reference": "example.test/release"}}}
//
// RSA and NIST curve keys work, and Ed25519 keys do not. The library is
// golang.org/x/crypto/openpgp. It is frozen, but Red Hat has signed releases with version 3
// packets, which its maintained fork does not read. A signature is refused once its own
// lifetime has passed, or if it was made after its key expired.
//
// # Accepting a release
//
// The target is spec.desiredUpdate. A version alone must be an available update or in the
// history. Without desiredUpdate the target is the local release if that is not in the
// history, and otherwise the newest entry. An update waits until the install is complete.
//
// A target goes through four steps. The condition ReleaseAccepted is Unknown during one,
// and False with the step as its reason if that refuses the target, which is then retried.
//
//   - RetrievePayload refuses a tag, or an image without a good signature, before anything
//     is fetched (ImageVerificationFailed). It also refuses content that is not the
//     digest's, a path with "..", a link in the payload's folders, and what is past a limit
//     (UpdatePayloadRetrievalFailed).
//   - LoadPayload refuses bad files (UpdatePayloadIntegrity).
//   - VerifyPayloadVersion refuses a payload that is not the version asked for.
//   - PreconditionChecks asks each [Precondition] (UpgradePreconditionCheckFailed). The
//     only change of major version that the default ones allow is from 4.y to 5.0.
//
// "force: true" overrides the signature and the preconditions, and nothing else. What it
// overrode, and the risks of a conditional update that is not recommended, are kept in the
// history entry's acceptedRisks.
//
// The local release skips verification, and skips the preconditions unless it is a
// downgrade. After a restart the accepted release is fetched and verified again. One that
// was accepted unverified is resumed by its digest. A tag may have moved, so it is resumed
// only while force is still set.
//
// Images are pulled into memory, through the cluster's proxy, with its trusted CA bundle
// and openshift-config/pull-secret. Only a registry on loopback may be reached over plain
// HTTP. A [Fetcher] replaces the pull, for a mirror or for folders on disk.
//
// # Applying
//
// A file named 0000_LEVEL_COMPONENT_... has a run level and a component. A component's
// manifests are applied one after another, and a failure ends that component. A Job comes
// after all that precedes it and before all that follows. One attempt at the whole payload
// is a pass, and there are three kinds:
//
//   - Until a release has completed, all components go at once. The pass has one
//     [Timing.Interval], and a manifest four attempts.
//   - When the image, force, overrides, capabilities or selected manifests change, the
//     levels go in order, 16 components at once. The pass has two intervals, and a manifest
//     three attempts.
//   - After a clean pass, once an interval, the components go in random order, two at once,
//     with the same limits.
//
// A failed pass is repeated after 1/8, 1/4, 1/2 and then a whole interval. An install or
// update also goes on as soon as what it awaits changes.
//
// Objects are sent by forced server-side apply under the field manager netop/release, with
// the ClusterVersion as owner unless they name another. Injected CA bundles and the rules
// of aggregated roles are left to their controllers. A field that the API server does not
// know is left out and logged, and asked about again each hour. What others add to a
// workload's containers and volumes is removed. A Deployment that names no replicas has
// one.
//
// An unchanged object is not sent again, except once after a restart. So a pass with
// nothing to do makes one list request for each kind, and one read for each Secret,
// workload or CRD.
//
// A ClusterOperator manifest is not applied: it is created empty if missing, given the
// manifest's metadata, and awaited. A pass stops at each of the following, and an install
// only at the first two. In an update it is a failure at once unless this says otherwise,
// and afterwards always.
//
//   - ClusterOperatorNoVersions: the manifest has no status.versions.
//   - ClusterOperatorNotAvailable: no failure while the operator does not exist.
//   - ClusterOperatorDegraded: a failure after [Timing.DegradedOperator].
//   - ClusterOperatorUpdating: the operator lacks one of the manifest's versions. That is
//     no failure, but see [Timing.SlowOperator].
//   - WorkloadNotProgressing and WorkloadNotAvailable: a Deployment cannot create pods or
//     is past its deadline. A Job that has not finished has the second reason, and is no
//     failure.
//   - UpdatePayloadFailed: a Job has failed, a CRD is not established, or a workload is
//     being deleted.
//
// An error of the API server has a reason such as UpdatePayloadResourceForbidden or
// UpdatePayloadClusterDown. Several errors have MultipleErrors.
//
// # Conditions
//
//   - Available is True from the first clean pass, also during updates.
//   - Progressing is True while installing or updating, with the count done and what is
//     awaited.
//   - Failing says that the accepted release cannot be applied, or has the reason
//     NoDesiredImage.
//   - Invalid is present while a field of the spec is invalid. That field counts as unset.
//   - ImplicitlyEnabledCapabilities says that capabilities are enabled which the spec does
//     not ask for.
//   - RetrievedUpdates says that the update graph was read. Otherwise the reason is such as
//     NoUpstream, NoChannel, RemoteFailed, ResponseFailed, ResponseInvalid or
//     VersionNotFound, and no update is offered.
//
// Upgradeable is present, and False, while one of these holds. If several do, each also has
// a condition of its own.
//
//   - A ClusterOperator has Upgradeable=False. The reason is its own, or
//     ClusterOperatorsNotUpgradeable.
//   - AdminAckRequired: openshift-config-managed/admin-gates has a key
//     ack-MAJOR.MINOR-TOPIC for the current version. Set that key to "true" in
//     openshift-config/admin-acks.
//   - UnableToAccessAdminGatesConfigMap or UnableToAccessAdminAcksConfigMap: ship both
//     ConfigMaps, or set [Options.NoAdminGates].
//   - ClusterVersionOverridesSet: remove the unmanaged override.
//   - ResourceDeletesInProgress: it ends with the first pass after the object has gone.
//
// # Available updates
//
// The Cincinnati graph at spec.upstream, or else [Options.Upstream], is read once an
// interval, and when the channel, version or proxy changes. There is no default URL. A
// conditional update joins status.availableUpdates only if none of its risks applies.
//
// # Limits
//
//   - A payload may have 20,000 files and 256 MiB, one file 16 MiB, and an unpacked image 4
//     GiB.
//   - A signature may have 50 KiB, and 1 MiB unpacked.
//   - An update graph may have 16 MiB (ResponseFailed), and yield 512 KiB of offers and 500
//     conditional updates (ResponseInvalid).
//   - The history keeps 50 entries, among them the oldest if it is Completed.
//
// These parts of the cluster version operator are missing: its metrics, automatic updates,
// bootstrap rendering, sigstore signatures, spec.signatureStores, image mirror sets, and
// moving to a multi-architecture release by desiredUpdate.architecture, which is refused.
package release
