// Package catalog runs and watches the registry servers of CatalogSources, which is how
// add-ons such as SR-IOV, MetalLB and NMState reach a cluster. It does not read catalogs,
// resolve dependencies or install anything.
//
// A [Controller] needs no netop operator, and nothing from the manager that runs it. A
// process may run many. The cluster must serve the API: see
// [example.com/netop/catalog/v1alpha1.CRD]. [Pod] builds a server's Pod without a cluster.
//
// The objects have the names and labels that Operator Lifecycle Manager gives them. A
// source whose Pod it made is left to it, status included, and the log says so. To take
// such a source over, stop its catalog operator and delete the Pod.
//
// # Sources
//
// What a source named N gets depends on its spec.sourceType.
//
//   - grpc with an image: a Pod, and a Service and a ServiceAccount named N. An address is
//     then ignored.
//   - grpc with an address, as host:port: nothing but a connection.
//   - configmap or internal: a Pod, the Service N, the ServiceAccount N-configmap-server,
//     the Role N-configmap-reader and the RoleBinding N-server-configmap-reader. The user's
//     ConfigMap is only read.
//
// Dots in a Service's name become dashes. With [Options.NetworkPolicies] a server also has
// the NetworkPolicy N-grpc-server, which lets TCP 50051 in, and nothing out unless it
// serves a ConfigMap. Turning that option off leaves those policies as they are.
//
// The objects are labelled olm.managed: "true" and controlled by the source. Edits are
// undone, and what a changed type no longer needs is deleted. Another's object of the same
// name is reported and left alone. spec.secrets become the pull secrets of an image
// source's account and Pod. Entries that others add to the account stay: its annotation
// networkoperator.openshift.io/pull-secrets lists the controller's own, joined by commas.
//
// Whoever may write a source can run a Pod in its namespace, and have the controller
// connect to an address. The name and version of every ConfigMap in the controller's scope
// are kept in memory.
//
// # The Pod
//
// By default it asks for 10m of CPU and 50Mi, runs on Linux nodes, meets the restricted Pod
// Security level, and may be evicted by the autoscaler. It has the source's annotations.
// The fields of spec.grpcPodConfig change that:
//
//   - nodeSelector replaces the default, and {} clears it. tolerations and affinity are set
//     as given.
//   - priorityClassName is set, unless the source has the annotation
//     operatorframework.io/priorityclass.
//   - securityContextConfig is restricted, or legacy for an image that needs root. See
//     [Options.SecurityFromNamespace].
//   - memoryTarget sets the memory request and GOMEMLIMIT.
//   - extractContent, for an image source, has init containers copy catalogDir and cacheDir
//     out of the image, for [PodOptions.OPMImage] to serve.
//
// A Pod is current if the source owns it, it is not being deleted, and its labels have the
// hash of the wanted spec and the ConfigMap's version. Of the Pods labelled
// olm.catalogSource: N,
//
//   - one that is ready but not current is kept until its replacement is ready. Once
//     deleted it serves for ten more seconds (from Kubernetes 1.30), so that no request
//     fails;
//   - one that is neither is deleted with one second of grace, and its replacement does not
//     wait for it;
//   - one that has Failed or Succeeded, or is marked DisruptionTarget, is deleted without
//     grace and replaced;
//   - among several current ones only the best stays: ready first, then newest.
//
// Every write follows reads from the API server, so a lagging watch never yields a second
// Pod.
//
// # Polling
//
// When registryPoll.interval has passed, a second Pod pulls the image. The Service does not
// select it. Once it is ready with another image ID it takes over, and then the old Pod is
// deleted. It is deleted itself if the ID is the same or unknown, if its spec is stale, or
// if polling is turned off.
//
// While it is in ImagePullBackOff, the source has the reason RegistryServerError. If it
// fails, is evicted or is in CrashLoopBackOff it is deleted, and that reason stands until a
// poll succeeds or the serving Pod is replaced.
//
// # Status
//
// The status is written only when it changes, and others' conditions stay. Its reason is
// one of these:
//
//   - SpecInvalidError: the message names the field. A running server is left as it is.
//   - ConfigMapError: the ConfigMap is missing or cannot be read.
//   - RegistryServerError: an object was refused or is another's, an image option is
//     missing, a new Pod cannot start, or the last poll failed.
//   - InvalidIntervalError: the source runs, and is polled by [Timing.DefaultPoll].
//
// registryService has the Service and its port, and in createdAt when the serving Pod was
// created. For an address it has only protocol and createdAt. configMapReference has the
// version last read, and when it was first seen. latestImageRegistryPoll is when the last
// poll began, or when it ended if it outlasted the interval.
//
// connectionState has the address dialled, gRPC's state, and in lastConnect when that
// changed. A server that fails its health check, or does not answer it in time, is in
// TRANSIENT_FAILURE. A controller that stops leaves SHUTDOWN. The connection is plaintext.
package catalog

import (
	"fmt"

	"example.com/netop/catalog/v1alpha1"
)

const (
	sourceLabel           = "olm.catalogSource"
	managedLabel          = "olm.managed"
	podHashLabel          = "olm.pod-spec-hash"
	serviceHashLabel      = "olm.service-spec-hash"
	configMapVersionLabel = "olm.configMapResourceVersion"
	updateLabel           = "catalogsource.operators.coreos.com/update"

	priorityClassAnnotation = "operatorframework.io/priorityclass"
	safeToEvictAnnotation   = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	// pullSecretsAnnotation lists those of a ServiceAccount's pull secrets that came from the source.
	pullSecretsAnnotation = "networkoperator.openshift.io/pull-secrets"

	fieldManager = "netop-catalog"
	grpcName     = "grpc"
	grpcPort     = 50051
)

// Error is a failure that shows in a source's status.
type Error struct {
	Reason v1alpha1.Reason
	Err    error
}

// Error is the reason and the cause.
func (e *Error) Error() string { return fmt.Sprintf("%s: %v", e.Reason, e.Err) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

func withReason(reason v1alpha1.Reason, err error) error {
	if err == nil {
		return nil
	}
	return &Error{Reason: reason, Err: err}
}
