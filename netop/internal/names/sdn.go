package names

// OpenShiftSDN's namespace and DaemonSets.
const (
	SDNNamespace  = "openshift-sdn"
	SDNNode       = "sdn"
	SDNController = "sdn-controller"
)
