apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: banner
rules:
- {apiGroups: [example.test], resources: [banners], verbs: [list, watch]}
- {apiGroups: [example.test], resources: [banners/status], verbs: [patch]}
- {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [""], resources: [pods], verbs: [list]}
- {apiGroups: [apps], resources: [daemonsets], verbs: [get, list, watch, create, patch]}
- {apiGroups: [config.openshift.io], resources: [clusteroperators], verbs: [get, create, patch]}
- {apiGroups: [config.openshift.io], resources: [clusteroperators/status], verbs: [patch]}
