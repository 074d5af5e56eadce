apiVersion: v1
kind: ConfigMap
metadata:
  name: applied-history
  namespace: openshift-network-operator
data:
  v1: '{"hostMTU":9000,"revisions":[{"number":10,"time":"2026-11-30T08:00:00Z","manager":"argocd-controller"},{"number":11,"time":"2026-12-01T12:00:00Z","spec":{"managementState":"Managed","logLevel":"Normal","operatorLogLevel":"Normal","unsupportedConfigOverrides":null,"observedConfig":null,"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23}],"serviceNetwork":["172.30.0.0/16"],"defaultNetwork":{"type":"Calico"},"additionalNetworks":[{"type":"Raw","name":"lab","rawCNIConfig":"{\"token\":\"***\",\"type\":\"vendor\"}"}],"disableMultiNetwork":false,"useMultiNetworkPolicy":false,"deployKubeProxy":false,"disableNetworkDiagnostics":false}},{"number":12,"time":"2026-12-02T09:30:00Z","manager":"kubectl-patch","spec":{"managementState":"Managed","logLevel":"Normal","operatorLogLevel":"Normal","unsupportedConfigOverrides":null,"observedConfig":null,"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23}],"serviceNetwork":["172.30.0.0/16"],"defaultNetwork":{"type":"Calico"},"additionalNetworks":[{"type":"Raw","name":"lab","rawCNIConfig":"{\"token\":\"***\",\"type\":\"vendor\"}"}],"disableMultiNetwork":false,"useMultiNetworkPolicy":true,"deployKubeProxy":false,"disableNetworkDiagnostics":false}}]}'
