package marks

// The marks of a live migration between OpenShiftSDN and OVN-Kubernetes.
const (
	// LiveMigrationAnnotation, on Network.config, asks that a change of spec.networkType be carried out live.
	LiveMigrationAnnotation = "network.openshift.io/network-type-migration"
	// MigrationCondition begins the types of the conditions in Network.config that show its progress.
	MigrationCondition = "NetworkTypeMigration"
	// MigrationInProgress is true from its first step until the old plugin is gone.
	MigrationInProgress = MigrationCondition + "InProgress"
	// SDNNodeLabel is put by ovnkube-node on each Node that runs OpenShiftSDN meanwhile.
	SDNNodeLabel = "migration.network.openshift.io/plugin"
)
