# Enough for plan, status and history. Like OpenShift's cluster-reader, it cannot read Secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: netop-reader}
rules:
- apiGroups: [""]
  resources: [configmaps, events, namespaces, nodes, pods, resourcequotas, serviceaccounts, services]
  verbs: [get, list]
- apiGroups:
  - admissionregistration.k8s.io
  - apiextensions.k8s.io
  - apps
  - config.openshift.io
  - console.openshift.io
  - flowcontrol.apiserver.k8s.io
  - frrk8s.metallb.io
  - k8s.cni.cncf.io
  - k8s.ovn.org
  - machineconfiguration.openshift.io
  - monitoring.coreos.com
  - network.operator.openshift.io
  - networking.k8s.io
  - operator.openshift.io
  - policy.networking.k8s.io
  - rbac.authorization.k8s.io
  - whereabouts.cni.cncf.io
  resources: ["*"]
  verbs: [get, list]
