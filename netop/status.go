package netop

import (
	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/internal/fight"
	"example.com/internal/limit"
	"example.com/internal/marks"
	"example.com/netop/internal/names"
	"example.com/netop/status"
)

// StatusManager shows an operator's conditions, and takes an embedder's own
// failures. It makes no request, and is safe for concurrent use.
type StatusManager struct{ manager *status.Manager }

// Conditions returns the conditions as they were last published.
func (s *StatusManager) Conditions() []operv1.OperatorCondition { return s.manager.Conditions() }

// Failures returns the failure of every failing source, hidden ones too, in the order in which Degraded prefers them.
func (s *StatusManager) Failures() []status.Failure { return s.manager.Failures() }

// Report records the latest outcome of one of the embedder's sources; nil clears
// its failure. An error that holds no [*Error] shows at once, with the reason InternalError.
// A source that has the name of a built-in one is kept apart from that, as Embedder/NAME.
func (s *StatusManager) Report(source status.Source, err error) {
	if source.BuiltIn() {
		source = "Embedder/" + source
	}
	s.manager.Report(source, err)
}

// Error is a failure with the reason that the Degraded condition shows. Find it with errors.As.
type Error = status.Error

// The reasons that are particular to the network operator. Package status has
// those of rollouts, and docs/reference.md the remedy for each.
const (
	// Of Upgradeable.
	ReasonNetworkMigrationInProgress status.Reason = "NetworkMigrationInProgress"
	ReasonOpenShiftSDNConfigured     status.Reason = "OpenShiftSDNConfigured"

	// Of Degraded, from the two Network objects and the main pass.
	ReasonReconcileError             status.Reason = "ReconcileError"
	ReasonInvalidClusterConfig       status.Reason = "InvalidClusterConfig"
	ReasonInvalidOperatorConfig      status.Reason = "InvalidOperatorConfig"
	ReasonUnsupportedUpgrade         status.Reason = "UnsupportedUpgrade"
	ReasonNoOperatorConfig           status.Reason = "NoOperatorConfig"
	ReasonInfraStatusError           status.Reason = "InfraStatusError"
	ReasonMergeClusterConfig         status.Reason = "MergeClusterConfig"
	ReasonBootstrapError             status.Reason = "BootstrapError"
	ReasonMTUProbeFailed             status.Reason = "MTUProbeFailed"
	ReasonRenderError                status.Reason = "RenderError"
	ReasonUpdateOperatorConfig       status.Reason = "UpdateOperatorConfig"
	ReasonApplyOperatorConfig        status.Reason = "ApplyOperatorConfig"
	ReasonNetworkTypeMigrationFailed status.Reason = "NetworkTypeMigrationFailed"
	ReasonRepairUndone               status.Reason = fight.Reason
	ReasonLimitExceeded              status.Reason = limit.Reason

	// Of Degraded, from the side controllers.
	ReasonInvalidProxyConfig               status.Reason = "InvalidProxyConfig"
	ReasonInfraConfigError                 status.Reason = "InfraConfigError"
	ReasonNetworkConfigError               status.Reason = "NetworkConfigError"
	ReasonClusterConfigError               status.Reason = "ClusterConfigError"
	ReasonGenerateConfigMapFailure         status.Reason = "GenerateConfigMapFailure"
	ReasonProxyCAMergeFailure              status.Reason = "ProxyCAMergeFailure"
	ReasonTrustBundleSyncFailure           status.Reason = "TrustBundleSyncFailure"
	ReasonInvalidInjectorConfig            status.Reason = "InvalidInjectorConfig"
	ReasonListConfigMapError               status.Reason = "ListConfigMapError"
	ReasonConfigMapUpdateFailure           status.Reason = "ConfigMapUpdateFailure"
	ReasonPKIError                         status.Reason = "PKIError"
	ReasonEgressRouterError                status.Reason = "EgressRouterError"
	ReasonCAFailure                        status.Reason = "CAFailure"
	ReasonCorruptCACert                    status.Reason = "CorruptCACert"
	ReasonCorruptCAKey                     status.Reason = "CorruptCAKey"
	ReasonSigningFailure                   status.Reason = "SigningFailure"
	ReasonUpdateFailure                    status.Reason = "UpdateFailure"
	ReasonSyncInfrastructureSpecAndStatus  status.Reason = "SyncInfrastructureSpecAndStatus"
	ReasonUpdateInfrastructureSpecOrStatus status.Reason = "UpdateInfrastructureSpecOrStatus"
	ReasonUpdateInfrastructureStatus       status.Reason = "UpdateInfrastructureStatus"
	ReasonDashboardError                   status.Reason = "DashboardError"
)

// StatusOperator describes the network operator to package status, for [status.Inspect] or a manager of one's own.
func StatusOperator() status.Operator {
	return status.Operator{
		Name:        names.ClusterOperator,
		Config:      &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: marks.Singleton}},
		Origin:      "a valid Network.config.openshift.io/cluster",
		Upgradeable: upgradeBlocker,
	}
}

func upgradeBlocker(config client.Object) (_ status.Reason, message string) {
	switch spec := config.(*operv1.Network).Spec; { //nolint:forcetypeassert // as is Config
	case spec.Migration != nil && spec.Migration.Mode == "Live":
		return ReasonNetworkMigrationInProgress, "The network plugin is being migrated; upgrade once that has finished"
	case spec.DefaultNetwork.Type == "OpenShiftSDN", spec.Migration != nil && spec.Migration.NetworkType == "OpenShiftSDN":
		return ReasonOpenShiftSDNConfigured, "Later releases do not support OpenShiftSDN; migrate to OVNKubernetes before upgrading"
	}
	return "", ""
}
