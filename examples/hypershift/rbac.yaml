# The rights, in the management cluster, of a process that runs a fleet with a shared cache.
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: netop, name: netop}
---
# For the shared cache. It is bound in all namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: netop-watch}
rules:
- apiGroups: [hypershift.openshift.io]
  resources: [hostedcontrolplanes]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [configmaps, services]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [deployments, statefulsets]
  verbs: [list, watch]
- apiGroups: [monitoring.coreos.com, monitoring.rhobs]
  resources: [servicemonitors, prometheusrules]
  verbs: [list, watch]
# For package hypershift, which connects to the guests with these.
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [service-network-admin-kubeconfig]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: netop-watch}
subjects: [{kind: ServiceAccount, namespace: netop, name: netop}]
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: netop-watch}
---
# Bind this in the namespace of each control plane, with a RoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: netop-control-plane}
rules:
- apiGroups: [hypershift.openshift.io]
  resources: [hostedcontrolplanes]
  verbs: [get]
- apiGroups: [hypershift.openshift.io]
  resources: [hostedcontrolplanes/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [configmaps, secrets, services]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get, create, patch, delete]
- apiGroups: [monitoring.coreos.com, monitoring.rhobs]
  resources: [servicemonitors, prometheusrules]
  verbs: [get, create, patch, delete]
---
# For dividing the clusters between replicas.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: netop, name: netop-leases}
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: netop, name: netop-leases}
subjects: [{kind: ServiceAccount, namespace: netop, name: netop}]
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: netop-leases}
