apiVersion: v1
kind: ServiceAccount
metadata:
  name: cluster-network-operator
  namespace: openshift-network-operator
  annotations:
    include.release.openshift.io/self-managed-high-availability: "true"
---
# The operator creates its operands' roles, so it needs every right that they have.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cluster-network-operator
  annotations:
    include.release.openshift.io/self-managed-high-availability: "true"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects:
- {kind: ServiceAccount, name: cluster-network-operator, namespace: openshift-network-operator}
