--- # Summary
spec:
  clusterNetwork:
  - cidr: 10.128.0.0/14
    hostPrefix: 23
  defaultNetwork:
    ovnKubernetesConfig:
      egressIPConfig: {}
      gatewayConfig:
        ipv4: {}
        ipv6: {}
      genevePort: 6081
      ipsecConfig:
        mode: Disabled
      mtu: 1400
      policyAuditConfig:
        destination: "null"
        maxFileSize: 50
        maxLogFiles: 5
        rateLimit: 20
        syslogFacility: local0
    type: OVNKubernetes
  deployKubeProxy: false
  disableMultiNetwork: false
  disableNetworkDiagnostics: false
  logLevel: Normal
  managementState: Managed
  observedConfig: null
  serviceNetwork:
  - 172.30.0.0/16
  unsupportedConfigOverrides: null
  useMultiNetworkPolicy: false
steps: []
awaited: []
objects:
- CustomResourceDefinition.apiextensions.k8s.io network-attachment-definitions.k8s.cni.cncf.io
- CustomResourceDefinition.apiextensions.k8s.io ippools.whereabouts.cni.cncf.io
- CustomResourceDefinition.apiextensions.k8s.io overlappingrangeipreservations.whereabouts.cni.cncf.io
- CustomResourceDefinition.apiextensions.k8s.io nodeslicepools.whereabouts.cni.cncf.io
- Namespace openshift-multus
- NetworkPolicy.networking.k8s.io openshift-multus/default-deny
- ClusterRole.rbac.authorization.k8s.io multus
- ServiceAccount openshift-multus/multus
- ClusterRoleBinding.rbac.authorization.k8s.io multus-transient
- ServiceAccount openshift-multus/multus-node-identity
- ClusterRoleBinding.rbac.authorization.k8s.io multus-group
- ServiceAccount openshift-multus/multus-ancillary-tools
- ClusterRole.rbac.authorization.k8s.io multus-ancillary-tools
- ClusterRoleBinding.rbac.authorization.k8s.io multus-ancillary-tools
- ClusterRoleBinding.rbac.authorization.k8s.io multus-cluster-readers
- ClusterRole.rbac.authorization.k8s.io whereabouts-cni
- ClusterRoleBinding.rbac.authorization.k8s.io multus-whereabouts
- Role.rbac.authorization.k8s.io openshift-multus/whereabouts-cni
- RoleBinding.rbac.authorization.k8s.io openshift-multus/multus-whereabouts
- ClusterRole.rbac.authorization.k8s.io net-attach-def-project
- ConfigMap openshift-multus/cni-copy-resources
- ConfigMap openshift-multus/default-cni-sysctl-allowlist
- ConfigMap openshift-multus/whereabouts-flatfile-config
- ConfigMap openshift-multus/multus-daemon-config
- DaemonSet.apps openshift-multus/multus
- DaemonSet.apps openshift-multus/multus-additional-cni-plugins
- ServiceAccount openshift-multus/metrics-daemon-sa
- ClusterRole.rbac.authorization.k8s.io metrics-daemon-role
- ClusterRoleBinding.rbac.authorization.k8s.io metrics-daemon-sa-rolebinding
- DaemonSet.apps openshift-multus/network-metrics-daemon
- Service openshift-multus/network-metrics-service
- ServiceMonitor.monitoring.coreos.com openshift-multus/monitor-network
- NetworkPolicy.networking.k8s.io openshift-multus/network-metrics
- Role.rbac.authorization.k8s.io openshift-multus/prometheus-k8s
- RoleBinding.rbac.authorization.k8s.io openshift-multus/prometheus-k8s
- Service openshift-multus/multus-admission-controller
- ServiceAccount openshift-multus/multus-ac
- ClusterRole.rbac.authorization.k8s.io multus-admission-controller-webhook
- ClusterRoleBinding.rbac.authorization.k8s.io multus-admission-controller-webhook
- ValidatingWebhookConfiguration.admissionregistration.k8s.io multus.openshift.io
- NetworkPolicy.networking.k8s.io openshift-multus/multus-admission-controller
- Deployment.apps openshift-multus/multus-admission-controller
- ServiceMonitor.monitoring.coreos.com openshift-multus/monitor-multus-admission-controller
- PrometheusRule.monitoring.coreos.com openshift-multus/prometheus-k8s-rules
- Namespace openshift-host-network
- ResourceQuota openshift-host-network/host-network-namespace-quotas
- NetworkPolicy.networking.k8s.io openshift-host-network/default-deny
- Namespace openshift-ovn-kubernetes
- NetworkPolicy.networking.k8s.io openshift-ovn-kubernetes/default-deny
- CustomResourceDefinition.apiextensions.k8s.io egressfirewalls.k8s.ovn.org
- CustomResourceDefinition.apiextensions.k8s.io egressips.k8s.ovn.org
- CustomResourceDefinition.apiextensions.k8s.io egressqoses.k8s.ovn.org
- CustomResourceDefinition.apiextensions.k8s.io adminpolicybasedexternalroutes.k8s.ovn.org
- CustomResourceDefinition.apiextensions.k8s.io egressservices.k8s.ovn.org
- CustomResourceDefinition.apiextensions.k8s.io adminnetworkpolicies.policy.networking.k8s.io
- CustomResourceDefinition.apiextensions.k8s.io baselineadminnetworkpolicies.policy.networking.k8s.io
- CustomResourceDefinition.apiextensions.k8s.io ipamclaims.k8s.cni.cncf.io
- CustomResourceDefinition.apiextensions.k8s.io userdefinednetworks.k8s.ovn.org
- CustomResourceDefinition.apiextensions.k8s.io clusteruserdefinednetworks.k8s.ovn.org
- ServiceAccount openshift-ovn-kubernetes/ovn-kubernetes-node
- Role.rbac.authorization.k8s.io openshift-ovn-kubernetes/openshift-ovn-kubernetes-node-limited
- RoleBinding.rbac.authorization.k8s.io openshift-ovn-kubernetes/openshift-ovn-kubernetes-nodes-identity-limited
- ClusterRole.rbac.authorization.k8s.io openshift-ovn-kubernetes-node-limited
- ClusterRoleBinding.rbac.authorization.k8s.io openshift-ovn-kubernetes-node-identity-limited
- ClusterRole.rbac.authorization.k8s.io openshift-ovn-kubernetes-kube-rbac-proxy
- ClusterRoleBinding.rbac.authorization.k8s.io openshift-ovn-kubernetes-node-kube-rbac-proxy
- ServiceAccount openshift-ovn-kubernetes/ovn-kubernetes-control-plane
- ClusterRole.rbac.authorization.k8s.io openshift-ovn-kubernetes-control-plane-limited
- ClusterRoleBinding.rbac.authorization.k8s.io openshift-ovn-kubernetes-control-plane-limited
- Role.rbac.authorization.k8s.io openshift-ovn-kubernetes/openshift-ovn-kubernetes-control-plane-limited
- RoleBinding.rbac.authorization.k8s.io openshift-ovn-kubernetes/openshift-ovn-kubernetes-control-plane-limited
- ClusterRole.rbac.authorization.k8s.io openshift-ovn-kubernetes-cluster-reader
- ClusterRole.rbac.authorization.k8s.io openshift-ovn-kubernetes-udn-editor
- ClusterRole.rbac.authorization.k8s.io openshift-ovn-kubernetes-udn-viewer
- ValidatingAdmissionPolicy.admissionregistration.k8s.io user-defined-networks-namespace-label
- ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io user-defined-networks-namespace-label-binding
- ValidatingAdmissionPolicy.admissionregistration.k8s.io default-network-annotation
- ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io default-network-annotation-binding
- ValidatingAdmissionPolicy.admissionregistration.k8s.io egressip-mark-annotation-validation
- ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io egressip-mark-annotation-validation-binding
- OperatorPKI.network.operator.openshift.io openshift-ovn-kubernetes/ovn
- OperatorPKI.network.operator.openshift.io openshift-ovn-kubernetes/signer
- ConfigMap openshift-config-managed/openshift-network-features
- ConfigMap openshift-ovn-kubernetes/ovnkube-script-lib
- ConfigMap openshift-ovn-kubernetes/ovnkube-config
- FlowSchema.flowcontrol.apiserver.k8s.io openshift-ovn-kubernetes
- Deployment.apps openshift-ovn-kubernetes/ovnkube-control-plane
- DaemonSet.apps openshift-ovn-kubernetes/ovnkube-node
- Role.rbac.authorization.k8s.io openshift-ovn-kubernetes/prometheus-k8s
- RoleBinding.rbac.authorization.k8s.io openshift-ovn-kubernetes/prometheus-k8s
- Service openshift-ovn-kubernetes/ovn-kubernetes-node
- ServiceMonitor.monitoring.coreos.com openshift-ovn-kubernetes/monitor-ovn-node
- PrometheusRule.monitoring.coreos.com openshift-ovn-kubernetes/networking-rules
- Service openshift-ovn-kubernetes/ovn-kubernetes-control-plane
- ServiceMonitor.monitoring.coreos.com openshift-ovn-kubernetes/monitor-ovn-control-plane-metrics
- PrometheusRule.monitoring.coreos.com openshift-ovn-kubernetes/master-rules
- Namespace openshift-network-diagnostics
- NetworkPolicy.networking.k8s.io openshift-network-diagnostics/default-deny
- ServiceAccount openshift-network-diagnostics/network-diagnostics
- Role.rbac.authorization.k8s.io openshift-network-diagnostics/network-diagnostics
- RoleBinding.rbac.authorization.k8s.io openshift-network-diagnostics/network-diagnostics
- ClusterRole.rbac.authorization.k8s.io network-diagnostics
- ClusterRoleBinding.rbac.authorization.k8s.io network-diagnostics
- RoleBinding.rbac.authorization.k8s.io kube-system/network-diagnostics
- ServiceAccount openshift-network-diagnostics/network-check-target
- Deployment.apps openshift-network-diagnostics/network-check-source
- Service openshift-network-diagnostics/network-check-source
- ServiceMonitor.monitoring.coreos.com openshift-network-diagnostics/network-check-source
- Role.rbac.authorization.k8s.io openshift-network-diagnostics/prometheus-k8s
- RoleBinding.rbac.authorization.k8s.io openshift-network-diagnostics/prometheus-k8s
- DaemonSet.apps openshift-network-diagnostics/network-check-target
- Service openshift-network-diagnostics/network-check-target
- NetworkPolicy.networking.k8s.io openshift-network-diagnostics/network-check-source
- NetworkPolicy.networking.k8s.io openshift-network-diagnostics/network-check-target
- Role.rbac.authorization.k8s.io openshift-config-managed/openshift-network-public-role
- RoleBinding.rbac.authorization.k8s.io openshift-config-managed/openshift-network-public-role-binding
- Namespace openshift-network-node-identity
- NetworkPolicy.networking.k8s.io openshift-network-node-identity/default-deny
- ServiceAccount openshift-network-node-identity/network-node-identity
- ClusterRole.rbac.authorization.k8s.io network-node-identity
- ClusterRoleBinding.rbac.authorization.k8s.io network-node-identity
- Role.rbac.authorization.k8s.io openshift-network-node-identity/network-node-identity-leases
- RoleBinding.rbac.authorization.k8s.io openshift-network-node-identity/network-node-identity-leases
- RoleBinding.rbac.authorization.k8s.io openshift-network-node-identity/system:openshift:scc:hostnetwork-v2
- ConfigMap openshift-network-node-identity/ovnkube-identity-cm
- OperatorPKI.network.operator.openshift.io openshift-network-node-identity/network-node-identity
- ValidatingWebhookConfiguration.admissionregistration.k8s.io network-node-identity.openshift.io
- DaemonSet.apps openshift-network-node-identity/network-node-identity
- PrometheusRule.monitoring.coreos.com openshift-network-operator/openshift-network-operator-ipsec-rules
- ValidatingAdmissionPolicy.admissionregistration.k8s.io servicecidrs.openshift.io
- ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io servicecidrs-binding
- ClusterRole.rbac.authorization.k8s.io openshift-iptables-alerter
- ServiceAccount openshift-network-operator/iptables-alerter
- ClusterRoleBinding.rbac.authorization.k8s.io openshift-iptables-alerter
- ConfigMap openshift-network-operator/iptables-alerter-script
- DaemonSet.apps openshift-network-operator/iptables-alerter
- NetworkPolicy.networking.k8s.io openshift-network-operator/iptables-alerter
- Namespace openshift-network-console
- NetworkPolicy.networking.k8s.io openshift-network-console/default-deny
- ServiceAccount openshift-network-console/networking-console-plugin
- ConfigMap openshift-network-console/networking-console-plugin
- Deployment.apps openshift-network-console/networking-console-plugin
- Service openshift-network-console/networking-console-plugin
- ConsolePlugin.console.openshift.io networking-console-plugin
- NetworkPolicy.networking.k8s.io openshift-network-console/networking-console-plugin
--- # CustomResourceDefinition.apiextensions.k8s.io network-attachment-definitions.k8s.cni.cncf.io
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: network-attachment-definitions.k8s.cni.cncf.io
spec:
  group: k8s.cni.cncf.io
  names:
    kind: NetworkAttachmentDefinition
    listKind: NetworkAttachmentDefinitionList
    plural: network-attachment-definitions
    shortNames:
    - net-attach-def
    singular: network-attachment-definition
  scope: Namespaced
  versions:
  - name: v1
    schema: sha256:8fc4fde3a6c705cbd416c173809e2052217255c8beec2c85d6373da9658ce409
    served: true
    storage: true
--- # CustomResourceDefinition.apiextensions.k8s.io ippools.whereabouts.cni.cncf.io
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ippools.whereabouts.cni.cncf.io
spec:
  group: whereabouts.cni.cncf.io
  names:
    kind: IPPool
    listKind: IPPoolList
    plural: ippools
    singular: ippool
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema: sha256:2016a0512cbb1074c11fbe970bbf03559f08f68b0f6327a4548b11d8780b6a1f
    served: true
    storage: true
--- # CustomResourceDefinition.apiextensions.k8s.io overlappingrangeipreservations.whereabouts.cni.cncf.io
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: overlappingrangeipreservations.whereabouts.cni.cncf.io
spec:
  group: whereabouts.cni.cncf.io
  names:
    kind: OverlappingRangeIPReservation
    listKind: OverlappingRangeIPReservationList
    plural: overlappingrangeipreservations
    singular: overlappingrangeipreservation
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema: sha256:c7ee9aed2a1ea1161b1457c3704959fd8c5edfd1d80fa73855e994c08327c53c
    served: true
    storage: true
--- # CustomResourceDefinition.apiextensions.k8s.io nodeslicepools.whereabouts.cni.cncf.io
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodeslicepools.whereabouts.cni.cncf.io
spec:
  group: whereabouts.cni.cncf.io
  names:
    kind: NodeSlicePool
    listKind: NodeSlicePoolList
    plural: nodeslicepools
    singular: nodeslicepool
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema: sha256:e42ce8331212f39e34dbfef97101dbe2e758054e87e88046e771df76e19bd20c
    served: true
    storage: true
--- # Namespace openshift-multus
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    openshift.io/description: Multus, and the CNI plugins of additional networks
    openshift.io/node-selector: ""
    workload.openshift.io/allowed: management
  labels:
    name: openshift-multus
    openshift.io/cluster-monitoring: "true"
    openshift.io/run-level: "0"
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
  name: openshift-multus
--- # NetworkPolicy.networking.k8s.io openshift-multus/default-deny
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default-deny
  namespace: openshift-multus
spec:
  podSelector: {}
  policyTypes:
  - Ingress
  - Egress
--- # ClusterRole.rbac.authorization.k8s.io multus
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: multus
rules:
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  - customresourcedefinitions/status
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - '*'
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - namespaces
  - pods
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
- apiGroups:
  - ""
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
  - update
- apiGroups:
  - ""
  resources:
  - pods/status
  verbs:
  - get
  - list
  - watch
  - patch
  - update
- apiGroups:
  - certificates.k8s.io
  resources:
  - certificatesigningrequests
  verbs:
  - get
  - list
  - watch
  - create
--- # ServiceAccount openshift-multus/multus
apiVersion: v1
kind: ServiceAccount
metadata:
  name: multus
  namespace: openshift-multus
--- # ClusterRoleBinding.rbac.authorization.k8s.io multus-transient
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: multus-transient
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: multus-ancillary-tools
subjects:
- kind: ServiceAccount
  name: multus
  namespace: openshift-multus
--- # ServiceAccount openshift-multus/multus-node-identity
apiVersion: v1
kind: ServiceAccount
metadata:
  name: multus-node-identity
  namespace: openshift-multus
--- # ClusterRoleBinding.rbac.authorization.k8s.io multus-group
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: multus-group
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: multus
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: Group
  name: system:multus
--- # ServiceAccount openshift-multus/multus-ancillary-tools
apiVersion: v1
kind: ServiceAccount
metadata:
  name: multus-ancillary-tools
  namespace: openshift-multus
--- # ClusterRole.rbac.authorization.k8s.io multus-ancillary-tools
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: multus-ancillary-tools
rules:
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  - customresourcedefinitions/status
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - '*'
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - namespaces
  - pods
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
- apiGroups:
  - ""
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
  - update
--- # ClusterRoleBinding.rbac.authorization.k8s.io multus-ancillary-tools
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: multus-ancillary-tools
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: multus-ancillary-tools
subjects:
- kind: ServiceAccount
  name: multus-ancillary-tools
  namespace: openshift-multus
--- # ClusterRoleBinding.rbac.authorization.k8s.io multus-cluster-readers
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: multus-cluster-readers
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: multus-ancillary-tools
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: Group
  name: system:cluster-readers
--- # ClusterRole.rbac.authorization.k8s.io whereabouts-cni
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: whereabouts-cni
rules:
- apiGroups:
  - whereabouts.cni.cncf.io
  resources:
  - ippools
  - overlappingrangeipreservations
  - nodeslicepools
  - nodeslicepools/status
  - nodeslicepools/finalizers
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - network-attachment-definitions
  - network-attachment-definitions/finalizers
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
- apiGroups:
  - ""
  resources:
  - pods
  - nodes
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
  - update
--- # ClusterRoleBinding.rbac.authorization.k8s.io multus-whereabouts
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: multus-whereabouts
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: whereabouts-cni
subjects:
- kind: ServiceAccount
  name: multus-ancillary-tools
  namespace: openshift-multus
--- # Role.rbac.authorization.k8s.io openshift-multus/whereabouts-cni
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: whereabouts-cni
  namespace: openshift-multus
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - '*'
--- # RoleBinding.rbac.authorization.k8s.io openshift-multus/multus-whereabouts
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: multus-whereabouts
  namespace: openshift-multus
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: whereabouts-cni
subjects:
- kind: ServiceAccount
  name: multus-ancillary-tools
  namespace: openshift-multus
--- # ClusterRole.rbac.authorization.k8s.io net-attach-def-project
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
  name: net-attach-def-project
rules:
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - network-attachment-definitions
  verbs:
  - get
  - list
  - watch
--- # ConfigMap openshift-multus/cni-copy-resources
apiVersion: v1
data:
  cnibincopy.sh: |
    #!/bin/bash
    # Puts the files of $SOURCE_DIRECTORY among the node's CNI binaries. The runtime
    # may start one at any moment, so each is copied aside and then renamed.
    set -euo pipefail
    from=${SOURCE_DIRECTORY:?must name the folder of binaries to install}
    to=/host/opt/cni/bin

    staging=$(mktemp -d "$to/upgrade_XXXXXXXX")
    trap 'rm -rf "$staging"' EXIT

    count=0
    for binary in "$from"/*; do
      [[ -f $binary ]] || continue
      cp "$binary" "$staging/"
      count=$((count + 1))
    done
    if ((count == 0)); then
      echo "the image has no binaries in $from" >&2
      exit 1
    fi
    mv -f "$staging"/* "$to/"
    echo "installed $count binaries from $from"
kind: ConfigMap
metadata:
  annotations:
    kubernetes.io/description: Installs an image's CNI binaries on a node
  name: cni-copy-resources
  namespace: openshift-multus
--- # ConfigMap openshift-multus/default-cni-sysctl-allowlist
apiVersion: v1
data:
  allowlist.conf: |-
    ^net.ipv4.conf.IFNAME.accept_redirects$
    ^net.ipv4.conf.IFNAME.accept_source_route$
    ^net.ipv4.conf.IFNAME.arp_accept$
    ^net.ipv4.conf.IFNAME.arp_notify$
    ^net.ipv4.conf.IFNAME.disable_policy$
    ^net.ipv4.conf.IFNAME.secure_redirects$
    ^net.ipv4.conf.IFNAME.send_redirects$
    ^net.ipv6.conf.IFNAME.accept_ra$
    ^net.ipv6.conf.IFNAME.accept_redirects$
    ^net.ipv6.conf.IFNAME.accept_source_route$
    ^net.ipv6.conf.IFNAME.arp_accept$
    ^net.ipv6.conf.IFNAME.arp_notify$
    ^net.ipv6.neigh.IFNAME.base_reachable_time_ms$
    ^net.ipv6.neigh.IFNAME.retrans_time_ms$
kind: ConfigMap
metadata:
  annotations:
    kubernetes.io/description: The sysctls that pods may set, until cni-sysctl-allowlist is edited
  name: default-cni-sysctl-allowlist
  namespace: openshift-multus
--- # ConfigMap openshift-multus/whereabouts-flatfile-config
apiVersion: v1
data:
  whereabouts.conf: |
    {
      "datastore": "kubernetes",
      "kubernetes": {
        "kubeconfig": "/etc/kubernetes/cni/net.d/whereabouts.d/whereabouts.kubeconfig"
      },
      "reconciler_cron_expression": "30 4 * * *",
      "log_level": "verbose",
      "configuration_path": "/etc/kubernetes/cni/net.d/whereabouts.d"
    }
kind: ConfigMap
metadata:
  name: whereabouts-flatfile-config
  namespace: openshift-multus
--- # ConfigMap openshift-multus/multus-daemon-config
apiVersion: v1
data:
  daemon-config.json: |
    {
      "cniVersion": "0.3.1",
      "chrootDir": "/hostroot",
      "logToStderr": true,
      "logLevel": "verbose",
      "binDir": "/var/lib/cni/bin",
      "perNodeCertificate": {
        "enabled": true,
        "bootstrapKubeconfig": "/var/lib/kubelet/kubeconfig",
        "certDir": "/etc/cni/multus/certs",
        "certDuration": "24h"
      },
      "cniConfigDir": "/host/etc/cni/net.d",
      "multusConfigFile": "auto",
      "multusAutoconfigDir": "/host/run/multus/cni/net.d",
      "namespaceIsolation": true,
      "globalNamespaces": "default,openshift-multus,openshift-sriov-network-operator,openshift-cnv",
      "readinessindicatorfile": "/host/run/multus/cni/net.d/10-ovn-kubernetes.conf",
      "daemonSocketDir": "/run/multus/socket",
      "socketDir": "/host/run/multus/socket",
      "auxiliaryCNIChainName": "vendor-cni-chain"
    }
kind: ConfigMap
metadata:
  labels:
    app: multus
    tier: node
  name: multus-daemon-config
  namespace: openshift-multus
--- # DaemonSet.apps openshift-multus/multus
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    kubernetes.io/description: Attaches each node's pods to their networks
    release.openshift.io/version: 4.22.0
  labels:
    networkoperator.openshift.io/generates-operator-status: stand-alone
  name: multus
  namespace: openshift-multus
spec:
  selector:
    matchLabels:
      app: multus
  template:
    metadata:
      annotations:
        cluster-autoscaler.kubernetes.io/enable-ds-eviction: "false"
        networkoperator.openshift.io/config-hash: fcf77b4fa12fdd084bf905eebbe43544
        target.workload.openshift.io/management: '{"effect": "PreferredDuringScheduling"}'
      labels:
        app: multus
        component: network
        openshift.io/component: network
        type: infra
    spec:
      containers:
      - args:
        - /host/run/multus/cni/net.d/10-ovn-kubernetes.conf
        command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          # Argument: the file that says that the default network is ready, or nothing.
          set -e
          /entrypoint/cnibincopy.sh
          # The daemon waits for it too, but ends after 45 seconds. The kubelet's back-off would then keep the node waiting for minutes.
          if [[ -n $1 && ! -e $1 ]]; then
            echo "waiting for the default network to write $1"
            until [[ -e $1 ]]; do sleep 1; done
          fi
          exec /usr/src/multus-cni/bin/multus-daemon
        - multus
        env:
        - name: SOURCE_DIRECTORY
          value: /usr/src/multus-cni/bin/
        - name: KUBERNETES_SERVICE_PORT
          value: "6443"
        - name: KUBERNETES_SERVICE_HOST
          value: api-int.example.test
        - name: MULTUS_NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        - name: K8S_NODE
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        image: example.test/multus:4.22.0
        name: kube-multus
        resources:
          requests:
            cpu: 10m
            memory: 65Mi
        securityContext:
          privileged: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /entrypoint
          name: cni-binary-copy
        - mountPath: /host/opt/cni/bin
          name: cnibin
        - mountPath: /host/etc/cni/net.d
          name: system-cni-dir
        - mountPath: /host/run/multus/cni/net.d
          name: multus-cni-dir
        - mountPath: /host/run/multus
          mountPropagation: HostToContainer
          name: multus-socket-dir-parent
        - mountPath: /run/k8s.cni.cncf.io
          name: host-run-k8s-cni-cncf-io
        - mountPath: /run/netns
          mountPropagation: HostToContainer
          name: host-run-netns
        - mountPath: /var/lib/cni/bin
          name: host-var-lib-cni-bin
        - mountPath: /var/lib/cni/multus
          name: host-var-lib-cni-multus
        - mountPath: /var/lib/kubelet
          mountPropagation: HostToContainer
          name: host-var-lib-kubelet
        - mountPath: /hostroot
          mountPropagation: HostToContainer
          name: hostroot
        - mountPath: /etc/cni/multus/net.d
          name: multus-conf-dir
        - mountPath: /etc/cni/net.d/multus.d
          name: multus-daemon-config
          readOnly: true
        - mountPath: /etc/cni/multus/certs
          name: host-run-multus-certs
        - mountPath: /etc/kubernetes
          name: etc-kubernetes
      hostNetwork: true
      hostPID: true
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      serviceAccountName: multus-node-identity
      terminationGracePeriodSeconds: 30
      tolerations:
      - operator: Exists
      volumes:
      - hostPath:
          path: /etc/kubernetes/cni/net.d
          type: Directory
        name: system-cni-dir
      - hostPath:
          path: /var/run/multus/cni/net.d
          type: Directory
        name: multus-cni-dir
      - hostPath:
          path: /var/lib/cni/bin
          type: Directory
        name: cnibin
      - configMap:
          defaultMode: 484
          name: cni-copy-resources
        name: cni-binary-copy
      - hostPath:
          path: /run/multus
          type: DirectoryOrCreate
        name: multus-socket-dir-parent
      - hostPath:
          path: /run/k8s.cni.cncf.io
        name: host-run-k8s-cni-cncf-io
      - hostPath:
          path: /run/netns/
        name: host-run-netns
      - hostPath:
          path: /var/lib/cni/bin
        name: host-var-lib-cni-bin
      - hostPath:
          path: /var/lib/cni/multus
        name: host-var-lib-cni-multus
      - hostPath:
          path: /var/lib/kubelet
        name: host-var-lib-kubelet
      - hostPath:
          path: /
        name: hostroot
      - hostPath:
          path: /etc/cni/multus/net.d
        name: multus-conf-dir
      - configMap:
          items:
          - key: daemon-config.json
            path: daemon-config.json
          name: multus-daemon-config
        name: multus-daemon-config
      - hostPath:
          path: /etc/cni/multus/certs
        name: host-run-multus-certs
      - hostPath:
          path: /etc/kubernetes
        name: etc-kubernetes
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
    type: RollingUpdate
--- # DaemonSet.apps openshift-multus/multus-additional-cni-plugins
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    kubernetes.io/description: Installs the CNI plugins of additional networks on each node
    release.openshift.io/version: 4.22.0
  labels:
    networkoperator.openshift.io/generates-operator-status: stand-alone
  name: multus-additional-cni-plugins
  namespace: openshift-multus
spec:
  selector:
    matchLabels:
      app: multus-additional-cni-plugins
  template:
    metadata:
      annotations:
        cluster-autoscaler.kubernetes.io/enable-ds-eviction: "false"
        networkoperator.openshift.io/config-hash: bb030b8cfb6055136ec0f63073c19524
        target.workload.openshift.io/management: '{"effect": "PreferredDuringScheduling"}'
      labels:
        app: multus-additional-cni-plugins
        component: network
        openshift.io/component: network
        type: infra
    spec:
      containers:
      - command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          trap 'exit 0' TERM INT
          sleep infinity &
          wait
        - idle
        image: example.test/multus:4.22.0
        name: kube-multus-additional-cni-plugins
        resources:
          requests:
            cpu: 10m
            memory: 10Mi
        securityContext:
          privileged: true
        terminationMessagePolicy: FallbackToLogsOnError
      hostNetwork: true
      initContainers:
      - command:
        - /entrypoint/cnibincopy.sh
        env:
        - name: SOURCE_DIRECTORY
          value: /usr/src/egress-router-cni/bin/
        image: example.test/egressroutercni:4.22.0
        name: egress-router-binary-copy
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /entrypoint
          name: cni-binary-copy
        - mountPath: /host/opt/cni/bin
          name: cnibin
      - command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          set -e
          /entrypoint/cnibincopy.sh
          # A list that is there already may be the administrator's.
          [[ -e /host/etc/cni/tuning/allowlist.conf ]] || cp /sysctls/allowlist.conf /host/etc/cni/tuning/
        - install-plugins
        env:
        - name: SOURCE_DIRECTORY
          value: /usr/src/plugins/bin/
        image: example.test/cniplugins:4.22.0
        name: cni-plugins
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /entrypoint
          name: cni-binary-copy
        - mountPath: /host/opt/cni/bin
          name: cnibin
        - mountPath: /host/etc/cni/tuning/
          name: tuning-conf-dir
        - mountPath: /sysctls
          name: cni-sysctl-allowlist
      - command:
        - /entrypoint/cnibincopy.sh
        env:
        - name: SOURCE_DIRECTORY
          value: /bondcni/
        image: example.test/bondcni:4.22.0
        name: bond-cni-plugin
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /entrypoint
          name: cni-binary-copy
        - mountPath: /host/opt/cni/bin
          name: cnibin
      - command:
        - /entrypoint/cnibincopy.sh
        env:
        - name: SOURCE_DIRECTORY
          value: /usr/src/route-override/bin/
        image: example.test/routeoverridecni:4.22.0
        name: routeoverride-cni
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /entrypoint
          name: cni-binary-copy
        - mountPath: /host/opt/cni/bin
          name: cnibin
      - command:
        - /entrypoint/cnibincopy.sh
        env:
        - name: SOURCE_DIRECTORY
          value: /usr/src/whereabouts/bin/
        image: example.test/whereabouts:4.22.0
        name: whereabouts-cni-bincopy
        resources:
          requests:
            cpu: 10m
            memory: 10Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /entrypoint
          name: cni-binary-copy
        - mountPath: /host/opt/cni/bin
          name: cnibin
      - args:
        - install
        - '"https://api-int.example.test:6443"'
        command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          # Usage: install|watch SERVER
          # Gives the whereabouts plugin, which runs on the node, this pod's credentials.
          set -euo pipefail
          server=$2
          account=/var/run/secrets/kubernetes.io/serviceaccount
          folder=$CNI_CONF_DIR/whereabouts.d
          written=

          refresh_kubeconfig() {
            local token authority='' draft
            token=$$(<"$account/token")
            [[ ! -f $account/ca.crt ]] || authority=$$(base64 -w0 "$account/ca.crt")
            [[ "$token $authority" != "$written" ]] || return 0

            # Private from the start, and never seen half written.
            draft=$$(mktemp "$folder/.kubeconfig.XXXXXXXX")
            cat >"$draft" <<END
          apiVersion: v1
          kind: Config
          current-context: whereabouts-context
          contexts: [{name: whereabouts-context, context: {cluster: local, user: whereabouts, namespace: "$WHEREABOUTS_NAMESPACE"}}]
          clusters: [{name: local, cluster: {server: $server, certificate-authority-data: "$authority"}}]
          users: [{name: whereabouts, user: {token: "$token"}}]
          END
            mv -f "$draft" "$folder/whereabouts.kubeconfig"
            written="$token $authority"
            echo "wrote $folder/whereabouts.kubeconfig"
          }

          mkdir -p "$folder"
          refresh_kubeconfig

          if [[ $1 == install ]]; then
            echo "$NODENAME" >"$folder/nodename"
            # In place: the controller's pod has a mount on this file.
            cp /etc/whereabouts/config/whereabouts.conf "$folder/whereabouts.conf"
            chmod 600 "$folder/whereabouts.conf"
            exit
          fi

          trap 'exit 0' TERM INT
          while true; do
            sleep 60 &
            wait $!
            refresh_kubeconfig
          done
        - whereabouts
        env:
        - name: CNI_CONF_DIR
          value: /host/etc/cni/net.d
        - name: WHEREABOUTS_NAMESPACE
          value: openshift-multus
        - name: NODENAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        image: example.test/whereabouts:4.22.0
        name: whereabouts-cni
        resources:
          requests:
            cpu: 10m
            memory: 10Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /host/etc/cni/net.d
          name: system-cni-dir
        - mountPath: /etc/whereabouts/config
          name: whereabouts-flatfile-configmap
        - mountPath: /host/opt/cni/bin
          name: cnibin
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      serviceAccountName: multus-ancillary-tools
      terminationGracePeriodSeconds: 10
      tolerations:
      - operator: Exists
      volumes:
      - hostPath:
          path: /etc/kubernetes/cni/net.d
        name: system-cni-dir
      - hostPath:
          path: /var/run/multus/cni/net.d
        name: multus-cni-dir
      - hostPath:
          path: /var/lib/cni/bin
        name: cnibin
      - configMap:
          defaultMode: 484
          name: cni-copy-resources
        name: cni-binary-copy
      - hostPath:
          path: /etc/cni/tuning/
          type: DirectoryOrCreate
        name: tuning-conf-dir
      - configMap:
          defaultMode: 484
          name: default-cni-sysctl-allowlist
        name: cni-sysctl-allowlist
      - configMap:
          name: whereabouts-flatfile-config
        name: whereabouts-flatfile-configmap
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
    type: RollingUpdate
--- # ServiceAccount openshift-multus/metrics-daemon-sa
apiVersion: v1
kind: ServiceAccount
metadata:
  name: metrics-daemon-sa
  namespace: openshift-multus
--- # ClusterRole.rbac.authorization.k8s.io metrics-daemon-role
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: metrics-daemon-role
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - network-attachment-definitions
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
--- # ClusterRoleBinding.rbac.authorization.k8s.io metrics-daemon-sa-rolebinding
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: metrics-daemon-sa-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: metrics-daemon-role
subjects:
- kind: ServiceAccount
  name: metrics-daemon-sa
  namespace: openshift-multus
--- # DaemonSet.apps openshift-multus/network-metrics-daemon
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    kubernetes.io/description: Reports the network of each pod interface as a metric
    networkoperator.openshift.io/non-critical: ""
    release.openshift.io/version: 4.22.0
  labels:
    networkoperator.openshift.io/generates-operator-status: stand-alone
  name: network-metrics-daemon
  namespace: openshift-multus
spec:
  selector:
    matchLabels:
      app: network-metrics-daemon
  template:
    metadata:
      annotations:
        cluster-autoscaler.kubernetes.io/enable-ds-eviction: "false"
        target.workload.openshift.io/management: '{"effect": "PreferredDuringScheduling"}'
      labels:
        app: network-metrics-daemon
        component: network
        openshift.io/component: network
        type: infra
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: network.operator.openshift.io/dpu-host
                operator: DoesNotExist
              - key: network.operator.openshift.io/dpu
                operator: DoesNotExist
      containers:
      - args:
        - --node-name
        - $(NODE_NAME)
        command:
        - /usr/bin/network-metrics
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        image: example.test/metricsdaemon:4.22.0
        imagePullPolicy: IfNotPresent
        name: network-metrics-daemon
        resources:
          requests:
            cpu: 10m
            memory: 100Mi
        terminationMessagePolicy: FallbackToLogsOnError
      - args:
        - --logtostderr
        - --secure-listen-address=:8443
        - --tls-cipher-suites=TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256
        - --upstream=http://127.0.0.1:9091/
        - --tls-private-key-file=/etc/metrics/tls.key
        - --tls-cert-file=/etc/metrics/tls.crt
        image: example.test/kuberbacproxy:4.22.0
        name: kube-rbac-proxy
        ports:
        - containerPort: 8443
          name: https
          protocol: TCP
        resources:
          requests:
            cpu: 10m
            memory: 20Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/metrics
          name: metrics-certs
          readOnly: true
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: openshift-user-critical
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
      serviceAccountName: metrics-daemon-sa
      tolerations:
      - operator: Exists
      volumes:
      - name: metrics-certs
        secret:
          secretName: metrics-daemon-secret
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 33%
    type: RollingUpdate
--- # Service openshift-multus/network-metrics-service
apiVersion: v1
kind: Service
metadata:
  annotations:
    prometheus.io/scrape: "true"
    service.alpha.openshift.io/serving-cert-secret-name: metrics-daemon-secret
  labels:
    service: network-metrics-service
  name: network-metrics-service
  namespace: openshift-multus
spec:
  clusterIP: None
  ports:
  - name: metrics
    port: 8443
    protocol: TCP
    targetPort: https
  selector:
    app: network-metrics-daemon
  type: ClusterIP
--- # ServiceMonitor.monitoring.coreos.com openshift-multus/monitor-network
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  annotations:
    networkoperator.openshift.io/ignore-errors: ""
  labels:
    name: monitor-network
    service: network-metrics-service
  name: monitor-network
  namespace: openshift-multus
spec:
  endpoints:
  - bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    honorLabels: true
    interval: 10s
    port: metrics
    scheme: https
    tlsConfig:
      caFile: /etc/prometheus/configmaps/serving-certs-ca-bundle/service-ca.crt
      serverName: network-metrics-service.openshift-multus.svc
  namespaceSelector:
    matchNames:
    - openshift-multus
  selector:
    matchLabels:
      service: network-metrics-service
--- # NetworkPolicy.networking.k8s.io openshift-multus/network-metrics
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: network-metrics
  namespace: openshift-multus
spec:
  egress:
  - {}
  ingress:
  - ports:
    - port: 8443
  podSelector:
    matchLabels:
      app: network-metrics-daemon
  policyTypes:
  - Ingress
  - Egress
--- # Role.rbac.authorization.k8s.io openshift-multus/prometheus-k8s
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: prometheus-k8s
  namespace: openshift-multus
rules:
- apiGroups:
  - ""
  resources:
  - services
  - endpoints
  - pods
  verbs:
  - get
  - list
  - watch
--- # RoleBinding.rbac.authorization.k8s.io openshift-multus/prometheus-k8s
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: prometheus-k8s
  namespace: openshift-multus
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: prometheus-k8s
subjects:
- kind: ServiceAccount
  name: prometheus-k8s
  namespace: openshift-monitoring
--- # Service openshift-multus/multus-admission-controller
apiVersion: v1
kind: Service
metadata:
  annotations:
    service.alpha.openshift.io/serving-cert-secret-name: multus-admission-controller-secret
  labels:
    app: multus-admission-controller
  name: multus-admission-controller
  namespace: openshift-multus
spec:
  ports:
  - name: webhook
    port: 443
    protocol: TCP
    targetPort: 6443
  - name: metrics
    port: 8443
    protocol: TCP
    targetPort: https
  selector:
    app: multus-admission-controller
--- # ServiceAccount openshift-multus/multus-ac
apiVersion: v1
kind: ServiceAccount
metadata:
  name: multus-ac
  namespace: openshift-multus
--- # ClusterRole.rbac.authorization.k8s.io multus-admission-controller-webhook
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: multus-admission-controller-webhook
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - network-attachment-definitions
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
--- # ClusterRoleBinding.rbac.authorization.k8s.io multus-admission-controller-webhook
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: multus-admission-controller-webhook
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: multus-admission-controller-webhook
subjects:
- kind: ServiceAccount
  name: multus-ac
  namespace: openshift-multus
--- # ValidatingWebhookConfiguration.admissionregistration.k8s.io multus.openshift.io
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  annotations:
    service.beta.openshift.io/inject-cabundle: "true"
  labels:
    app: multus-admission-controller
  name: multus.openshift.io
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: multus-admission-controller
      namespace: openshift-multus
      path: /validate
  matchConditions:
  - expression: 'object == null || oldObject == null || (has(object.spec) && has(oldObject.spec) ? object.spec != oldObject.spec : has(object.spec) || has(oldObject.spec))'
    name: CreateDeleteOrUpdatedSpec
  - expression: object == null || !(object.metadata.name == "default" && object.metadata.namespace == "openshift-ovn-kubernetes")
    name: IgnoreDefaultOVNKubernetesNAD
  name: multus-validating-config.k8s.io
  rules:
  - apiGroups:
    - k8s.cni.cncf.io
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - network-attachment-definitions
  sideEffects: NoneOnDryRun
  timeoutSeconds: 30
--- # NetworkPolicy.networking.k8s.io openshift-multus/multus-admission-controller
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: multus-admission-controller
  namespace: openshift-multus
spec:
  egress:
  - {}
  ingress:
  - ports:
    - port: 6443
  - ports:
    - port: 8443
  podSelector:
    matchLabels:
      app: multus-admission-controller
  policyTypes:
  - Ingress
  - Egress
--- # Deployment.apps openshift-multus/multus-admission-controller
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    kubernetes.io/description: Checks NetworkAttachmentDefinitions as they are written
    networkoperator.openshift.io/ignored-namespaces: openshift-console,openshift-etcd,openshift-frr-k8s,openshift-ingress-canary,openshift-kube-proxy,openshift-multus,openshift-network-console,openshift-network-diagnostics,openshift-network-node-identity,openshift-network-operator,openshift-ovn-kubernetes
    networkoperator.openshift.io/non-critical: ""
    release.openshift.io/version: 4.22.0
  labels:
    app: multus-admission-controller
    networkoperator.openshift.io/generates-operator-status: stand-alone
  name: multus-admission-controller
  namespace: openshift-multus
spec:
  replicas: 2
  selector:
    matchLabels:
      app: multus-admission-controller
      namespace: openshift-multus
  template:
    metadata:
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: hosted-cluster-api-access
        target.workload.openshift.io/management: '{"effect": "PreferredDuringScheduling"}'
      labels:
        app: multus-admission-controller
        component: network
        namespace: openshift-multus
        openshift.io/component: network
        type: infra
    spec:
      containers:
      - args:
        - -bind-address=0.0.0.0
        - -port=6443
        - -tls-private-key-file=/etc/webhook/tls.key
        - -tls-cert-file=/etc/webhook/tls.crt
        - -metrics-listen-address=127.0.0.1:9091
        - -alsologtostderr=true
        - -ignore-namespaces=openshift-console,openshift-etcd,openshift-frr-k8s,openshift-ingress-canary,openshift-kube-proxy,openshift-multus,openshift-network-console,openshift-network-diagnostics,openshift-network-node-identity,openshift-network-operator,openshift-ovn-kubernetes
        command:
        - /usr/bin/webhook
        image: example.test/multusadmissioncontroller:4.22.0
        imagePullPolicy: IfNotPresent
        name: multus-admission-controller
        ports:
        - containerPort: 9091
          name: metrics-port
          protocol: TCP
        resources:
          requests:
            cpu: 10m
            memory: 50Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/webhook
          name: webhook-certs
          readOnly: true
      - args:
        - --logtostderr
        - --secure-listen-address=:8443
        - --tls-cipher-suites=TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305
        - --upstream=http://127.0.0.1:9091/
        - --tls-private-key-file=/etc/webhook/tls.key
        - --tls-cert-file=/etc/webhook/tls.crt
        image: example.test/kuberbacproxy:4.22.0
        name: kube-rbac-proxy
        ports:
        - containerPort: 8443
          name: https
          protocol: TCP
        resources:
          requests:
            cpu: 10m
            memory: 20Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/webhook
          name: webhook-certs
          readOnly: true
      nodeSelector:
        node-role.kubernetes.io/master: ""
      priorityClassName: system-cluster-critical
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
      serviceAccountName: multus-ac
      tolerations:
      - effect: NoSchedule
        key: node-role.kubernetes.io/master
        operator: Exists
      volumes:
      - name: webhook-certs
        secret:
          secretName: multus-admission-controller-secret
--- # ServiceMonitor.monitoring.coreos.com openshift-multus/monitor-multus-admission-controller
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  annotations:
    networkoperator.openshift.io/ignore-errors: ""
  labels:
    app: multus-admission-controller
    name: monitor-multus-admission-controller
  name: monitor-multus-admission-controller
  namespace: openshift-multus
spec:
  endpoints:
  - bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    interval: 30s
    port: metrics
    scheme: https
    tlsConfig:
      caFile: /etc/prometheus/configmaps/serving-certs-ca-bundle/service-ca.crt
      serverName: multus-admission-controller.openshift-multus.svc
  jobLabel: app
  namespaceSelector:
    matchNames:
    - openshift-multus
  selector:
    matchLabels:
      app: multus-admission-controller
--- # PrometheusRule.monitoring.coreos.com openshift-multus/prometheus-k8s-rules
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  annotations:
    networkoperator.openshift.io/ignore-errors: ""
  labels:
    prometheus: k8s
    role: alert-rules
  name: prometheus-k8s-rules
  namespace: openshift-multus
spec:
  groups:
  - name: multus-admission-controller-monitor-service.rules
    rules:
    - expr: max by (networks) (network_attachment_definition_enabled_instance_up)
      record: cluster:network_attachment_definition_enabled_instance_up:max
    - expr: max by (networks) (network_attachment_definition_instances)
      record: cluster:network_attachment_definition_instances:max
--- # Namespace openshift-host-network
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    openshift.io/description: Stands for the nodes' own network in NetworkPolicies. Nothing runs here
    workload.openshift.io/allowed: management
  labels:
    policy-group.network.openshift.io/host-network: ""
  name: openshift-host-network
--- # ResourceQuota openshift-host-network/host-network-namespace-quotas
apiVersion: v1
kind: ResourceQuota
metadata:
  name: host-network-namespace-quotas
  namespace: openshift-host-network
spec:
  hard:
    count/daemonsets.apps: "0"
    count/deployments.apps: "0"
    limits.cpu: "0"
    limits.memory: "0"
    pods: "0"
--- # NetworkPolicy.networking.k8s.io openshift-host-network/default-deny
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default-deny
  namespace: openshift-host-network
spec:
  podSelector: {}
  policyTypes:
  - Ingress
  - Egress
--- # Namespace openshift-ovn-kubernetes
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    openshift.io/description: The cluster's default network, OVN-Kubernetes
    openshift.io/node-selector: ""
    workload.openshift.io/allowed: management
  labels:
    openshift.io/cluster-monitoring: "true"
    openshift.io/run-level: "0"
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
  name: openshift-ovn-kubernetes
--- # NetworkPolicy.networking.k8s.io openshift-ovn-kubernetes/default-deny
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default-deny
  namespace: openshift-ovn-kubernetes
spec:
  podSelector: {}
  policyTypes:
  - Ingress
  - Egress
--- # CustomResourceDefinition.apiextensions.k8s.io egressfirewalls.k8s.ovn.org
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: egressfirewalls.k8s.ovn.org
spec:
  group: k8s.ovn.org
  names:
    kind: EgressFirewall
    listKind: EgressFirewallList
    plural: egressfirewalls
    singular: egressfirewall
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.status
      name: EgressFirewall Status
      type: string
    name: v1
    schema: sha256:aa28f8e8c6795baf5382a6278c06aa4c84d39fe2c7bbf5da5a00f6db9835e6c7
    served: true
    storage: true
    subresources:
      status: {}
--- # CustomResourceDefinition.apiextensions.k8s.io egressips.k8s.ovn.org
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: egressips.k8s.ovn.org
spec:
  group: k8s.ovn.org
  names:
    kind: EgressIP
    listKind: EgressIPList
    plural: egressips
    shortNames:
    - eip
    singular: egressip
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.egressIPs[*]
      name: EgressIPs
      type: string
    - jsonPath: .status.items[*].node
      name: Assigned Node
      type: string
    - jsonPath: .status.items[*].egressIP
      name: Assigned EgressIPs
      type: string
    name: v1
    schema: sha256:38394b075310a1e549149f0db0deeb1aecdacdbc1f43bc4a7980bf61b1616087
    served: true
    storage: true
--- # CustomResourceDefinition.apiextensions.k8s.io egressqoses.k8s.ovn.org
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: egressqoses.k8s.ovn.org
spec:
  group: k8s.ovn.org
  names:
    kind: EgressQoS
    listKind: EgressQoSList
    plural: egressqoses
    singular: egressqos
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.status
      name: Status
      type: string
    name: v1
    schema: sha256:ac25160ba9cd243092d8e77af793b00f4ef42164fc92503a8d27da945b1a62df
    served: true
    storage: true
    subresources:
      status: {}
--- # CustomResourceDefinition.apiextensions.k8s.io adminpolicybasedexternalroutes.k8s.ovn.org
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: adminpolicybasedexternalroutes.k8s.ovn.org
spec:
  group: k8s.ovn.org
  names:
    kind: AdminPolicyBasedExternalRoute
    listKind: AdminPolicyBasedExternalRouteList
    plural: adminpolicybasedexternalroutes
    shortNames:
    - apbexternalroute
    singular: adminpolicybasedexternalroute
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.lastTransitionTime
      name: Last Update
      type: date
    - jsonPath: .status.status
      name: Status
      type: string
    name: v1
    schema: sha256:2e7d87df9b88d93373be14a5fb0394ac6bae0bb897420866916e79617db6b1eb
    served: true
    storage: true
    subresources:
      status: {}
--- # CustomResourceDefinition.apiextensions.k8s.io egressservices.k8s.ovn.org
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: egressservices.k8s.ovn.org
spec:
  group: k8s.ovn.org
  names:
    kind: EgressService
    listKind: EgressServiceList
    plural: egressservices
    singular: egressservice
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.host
      name: Assigned Host
      type: string
    name: v1
    schema: sha256:3975cc5dd6977a8d282794b99f611f086eb34872e188f1fcf3e4b9f78ecdfcbd
    served: true
    storage: true
    subresources:
      status: {}
--- # CustomResourceDefinition.apiextensions.k8s.io adminnetworkpolicies.policy.networking.k8s.io
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    api-approved.kubernetes.io: https://github.com/kubernetes-sigs/network-policy-api/pull/30
    policy.networking.k8s.io/bundle-version: v0.1.5
    policy.networking.k8s.io/channel: experimental
  name: adminnetworkpolicies.policy.networking.k8s.io
spec:
  group: policy.networking.k8s.io
  names:
    kind: AdminNetworkPolicy
    listKind: AdminNetworkPolicyList
    plural: adminnetworkpolicies
    shortNames:
    - anp
    singular: adminnetworkpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.priority
      name: Priority
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema: sha256:912a8d913eb4fab7f8dc32d008914ea6ce4ca98c49fbc30903de9c4eaf1563ec
    served: true
    storage: true
    subresources:
      status: {}
--- # CustomResourceDefinition.apiextensions.k8s.io baselineadminnetworkpolicies.policy.networking.k8s.io
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    api-approved.kubernetes.io: https://github.com/kubernetes-sigs/network-policy-api/pull/30
    policy.networking.k8s.io/bundle-version: v0.1.5
    policy.networking.k8s.io/channel: experimental
  name: baselineadminnetworkpolicies.policy.networking.k8s.io
spec:
  group: policy.networking.k8s.io
  names:
    kind: BaselineAdminNetworkPolicy
    listKind: BaselineAdminNetworkPolicyList
    plural: baselineadminnetworkpolicies
    shortNames:
    - banp
    singular: baselineadminnetworkpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema: sha256:76d3e6fc809b5e390c473c94a7ea703e186e60bd16931d4901617a0e6413d2f7
    served: true
    storage: true
    subresources:
      status: {}
--- # CustomResourceDefinition.apiextensions.k8s.io ipamclaims.k8s.cni.cncf.io
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ipamclaims.k8s.cni.cncf.io
spec:
  group: k8s.cni.cncf.io
  names:
    kind: IPAMClaim
    listKind: IPAMClaimList
    plural: ipamclaims
    singular: ipamclaim
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema: sha256:ebc1801232d4876b68f78f34ddb4c3687adb77964f40ee03847e32aef7cdd651
    served: true
    storage: true
    subresources:
      status: {}
--- # CustomResourceDefinition.apiextensions.k8s.io userdefinednetworks.k8s.ovn.org
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: userdefinednetworks.k8s.ovn.org
spec:
  group: k8s.ovn.org
  names:
    kind: UserDefinedNetwork
    listKind: UserDefinedNetworkList
    plural: userdefinednetworks
    singular: userdefinednetwork
  scope: Namespaced
  versions:
  - name: v1
    schema: sha256:61c623e43c485132931d7f74376160520b051401bb4a2c3ce9c5b3319e3da148
    served: true
    storage: true
    subresources:
      status: {}
--- # CustomResourceDefinition.apiextensions.k8s.io clusteruserdefinednetworks.k8s.ovn.org
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusteruserdefinednetworks.k8s.ovn.org
spec:
  group: k8s.ovn.org
  names:
    kind: ClusterUserDefinedNetwork
    listKind: ClusterUserDefinedNetworkList
    plural: clusteruserdefinednetworks
    singular: clusteruserdefinednetwork
  scope: Cluster
  versions:
  - name: v1
    schema: sha256:adc0789c53adf77473eda05c4dcade999f4bb838a177b0a8ae6033cfee40a901
    served: true
    storage: true
    subresources:
      status: {}
--- # ServiceAccount openshift-ovn-kubernetes/ovn-kubernetes-node
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ovn-kubernetes-node
  namespace: openshift-ovn-kubernetes
--- # Role.rbac.authorization.k8s.io openshift-ovn-kubernetes/openshift-ovn-kubernetes-node-limited
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: openshift-ovn-kubernetes-node-limited
  namespace: openshift-ovn-kubernetes
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - list
  - watch
  - create
  - patch
  - update
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - list
  - update
--- # RoleBinding.rbac.authorization.k8s.io openshift-ovn-kubernetes/openshift-ovn-kubernetes-nodes-identity-limited
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: openshift-ovn-kubernetes-nodes-identity-limited
  namespace: openshift-ovn-kubernetes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: openshift-ovn-kubernetes-node-limited
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: Group
  name: system:ovn-nodes
--- # ClusterRole.rbac.authorization.k8s.io openshift-ovn-kubernetes-node-limited
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: openshift-ovn-kubernetes-node-limited
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  - nodes
  - pods
  - services
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - nodes/status
  - pods/status
  verbs:
  - patch
  - update
- apiGroups:
  - ""
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
  - update
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - security.openshift.io
  resourceNames:
  - privileged
  resources:
  - securitycontextconstraints
  verbs:
  - use
- apiGroups:
  - k8s.ovn.org
  resources:
  - adminpolicybasedexternalroutes
  - egressfirewalls
  - egressips
  - egressqoses
  - egressservices
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - k8s.ovn.org
  resources:
  - adminpolicybasedexternalroutes/status
  - egressfirewalls/status
  - egressqoses/status
  verbs:
  - patch
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - network-attachment-definitions
  - multi-networkpolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - k8s.ovn.org
  resources:
  - userdefinednetworks
  - clusteruserdefinednetworks
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - policy.networking.k8s.io
  resources:
  - adminnetworkpolicies/status
  - baselineadminnetworkpolicies/status
  verbs:
  - patch
- apiGroups:
  - ""
  resources:
  - endpoints
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - list
  - watch
- apiGroups:
  - networking.k8s.io
  resources:
  - networkpolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - certificates.k8s.io
  resources:
  - certificatesigningrequests
  verbs:
  - get
  - list
  - watch
  - create
- apiGroups:
  - operator.openshift.io
  resources:
  - networks
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - policy.networking.k8s.io
  resources:
  - adminnetworkpolicies
  - baselineadminnetworkpolicies
  verbs:
  - get
  - list
  - watch
--- # ClusterRoleBinding.rbac.authorization.k8s.io openshift-ovn-kubernetes-node-identity-limited
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: openshift-ovn-kubernetes-node-identity-limited
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: openshift-ovn-kubernetes-node-limited
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: Group
  name: system:ovn-nodes
--- # ClusterRole.rbac.authorization.k8s.io openshift-ovn-kubernetes-kube-rbac-proxy
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: openshift-ovn-kubernetes-kube-rbac-proxy
rules:
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
--- # ClusterRoleBinding.rbac.authorization.k8s.io openshift-ovn-kubernetes-node-kube-rbac-proxy
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: openshift-ovn-kubernetes-node-kube-rbac-proxy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: openshift-ovn-kubernetes-kube-rbac-proxy
subjects:
- kind: ServiceAccount
  name: ovn-kubernetes-node
  namespace: openshift-ovn-kubernetes
--- # ServiceAccount openshift-ovn-kubernetes/ovn-kubernetes-control-plane
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ovn-kubernetes-control-plane
  namespace: openshift-ovn-kubernetes
--- # ClusterRole.rbac.authorization.k8s.io openshift-ovn-kubernetes-control-plane-limited
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: openshift-ovn-kubernetes-control-plane-limited
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  - nodes
  - pods
  - services
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - nodes/status
  - pods/status
  verbs:
  - patch
  - update
- apiGroups:
  - ""
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
  - update
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - security.openshift.io
  resourceNames:
  - privileged
  resources:
  - securitycontextconstraints
  verbs:
  - use
- apiGroups:
  - k8s.ovn.org
  resources:
  - adminpolicybasedexternalroutes
  - egressfirewalls
  - egressips
  - egressqoses
  - egressservices
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - k8s.ovn.org
  resources:
  - adminpolicybasedexternalroutes/status
  - egressfirewalls/status
  - egressqoses/status
  verbs:
  - patch
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - network-attachment-definitions
  - multi-networkpolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - k8s.ovn.org
  resources:
  - userdefinednetworks
  - clusteruserdefinednetworks
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - policy.networking.k8s.io
  resources:
  - adminnetworkpolicies/status
  - baselineadminnetworkpolicies/status
  verbs:
  - patch
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - patch
  - update
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - k8s.ovn.org
  resources:
  - egressips
  verbs:
  - patch
  - update
- apiGroups:
  - k8s.ovn.org
  resources:
  - egressservices/status
  verbs:
  - update
- apiGroups:
  - cloud.network.openshift.io
  resources:
  - cloudprivateipconfigs
  verbs:
  - get
  - list
  - watch
  - create
  - delete
  - patch
  - update
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - network-attachment-definitions
  verbs:
  - create
  - patch
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - ipamclaims
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - ipamclaims/status
  verbs:
  - patch
  - update
- apiGroups:
  - policy.networking.k8s.io
  resources:
  - adminnetworkpolicies
  - baselineadminnetworkpolicies
  verbs:
  - list
- apiGroups:
  - ""
  resources:
  - services/finalizers
  verbs:
  - update
- apiGroups:
  - discovery.k8s.io
  resources:
  - endpointslices
  verbs:
  - create
  - delete
  - update
- apiGroups:
  - k8s.ovn.org
  resources:
  - userdefinednetworks/status
  - clusteruserdefinednetworks/status
  - userdefinednetworks
  - clusteruserdefinednetworks
  verbs:
  - patch
  - update
- apiGroups:
  - k8s.ovn.org
  resources:
  - userdefinednetworks/finalizers
  - clusteruserdefinednetworks/finalizers
  verbs:
  - update
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - network-attachment-definitions
  verbs:
  - delete
  - update
--- # ClusterRoleBinding.rbac.authorization.k8s.io openshift-ovn-kubernetes-control-plane-limited
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: openshift-ovn-kubernetes-control-plane-limited
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: openshift-ovn-kubernetes-control-plane-limited
subjects:
- kind: ServiceAccount
  name: ovn-kubernetes-control-plane
  namespace: openshift-ovn-kubernetes
--- # Role.rbac.authorization.k8s.io openshift-ovn-kubernetes/openshift-ovn-kubernetes-control-plane-limited
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: openshift-ovn-kubernetes-control-plane-limited
  namespace: openshift-ovn-kubernetes
rules:
- apiGroups:
  - ""
  resources:
  - endpoints
  verbs:
  - create
  - patch
  - update
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - list
  - update
--- # RoleBinding.rbac.authorization.k8s.io openshift-ovn-kubernetes/openshift-ovn-kubernetes-control-plane-limited
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: openshift-ovn-kubernetes-control-plane-limited
  namespace: openshift-ovn-kubernetes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: openshift-ovn-kubernetes-control-plane-limited
subjects:
- kind: ServiceAccount
  name: ovn-kubernetes-control-plane
  namespace: openshift-ovn-kubernetes
--- # ClusterRole.rbac.authorization.k8s.io openshift-ovn-kubernetes-cluster-reader
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    rbac.authorization.k8s.io/aggregate-to-cluster-reader: "true"
  name: openshift-ovn-kubernetes-cluster-reader
rules:
- apiGroups:
  - k8s.ovn.org
  resources:
  - adminpolicybasedexternalroutes
  - egressfirewalls
  - egressips
  - egressqoses
  - egressservices
  - userdefinednetworks
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - policy.networking.k8s.io
  resources:
  - adminnetworkpolicies
  - baselineadminnetworkpolicies
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - network.operator.openshift.io
  resources:
  - egressrouters
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - k8s.cni.cncf.io
  resources:
  - network-attachment-definitions
  verbs:
  - get
  - list
  - watch
--- # ClusterRole.rbac.authorization.k8s.io openshift-ovn-kubernetes-udn-editor
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
  name: openshift-ovn-kubernetes-udn-editor
rules:
- apiGroups:
  - k8s.ovn.org
  resources:
  - userdefinednetworks
  verbs:
  - create
  - delete
  - patch
  - update
--- # ClusterRole.rbac.authorization.k8s.io openshift-ovn-kubernetes-udn-viewer
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
  name: openshift-ovn-kubernetes-udn-viewer
rules:
- apiGroups:
  - k8s.ovn.org
  resources:
  - userdefinednetworks
  verbs:
  - get
  - list
  - watch
--- # ValidatingAdmissionPolicy.admissionregistration.k8s.io user-defined-networks-namespace-label
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: user-defined-networks-namespace-label
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - namespaces
  validations:
  - expression: object.metadata.?labels[?'k8s.ovn.org/primary-user-defined-network'].hasValue() == oldObject.metadata.?labels[?'k8s.ovn.org/primary-user-defined-network'].hasValue()
    message: A namespace has the label k8s.ovn.org/primary-user-defined-network from its creation on, or never
    reason: Invalid
--- # ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io user-defined-networks-namespace-label-binding
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: user-defined-networks-namespace-label-binding
spec:
  policyName: user-defined-networks-namespace-label
  validationActions:
  - Deny
--- # ValidatingAdmissionPolicy.admissionregistration.k8s.io default-network-annotation
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: default-network-annotation
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - pods
  validations:
  - expression: '!has(object.metadata.annotations) || !has(oldObject.metadata.annotations) || object.metadata.?annotations[?''v1.multus-cni.io/default-network''] == oldObject.metadata.?annotations[?''v1.multus-cni.io/default-network'']'
    message: A pod keeps the annotation v1.multus-cni.io/default-network as it was at its creation
    reason: Invalid
--- # ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io default-network-annotation-binding
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: default-network-annotation-binding
spec:
  policyName: default-network-annotation
  validationActions:
  - Deny
--- # ValidatingAdmissionPolicy.admissionregistration.k8s.io egressip-mark-annotation-validation
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: egressip-mark-annotation-validation
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups:
      - k8s.ovn.org
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resources:
      - egressips
  validations:
  - expression: request.operation != 'CREATE' || !object.metadata.?annotations[?'k8s.ovn.org/egressip-mark'].hasValue()
    message: 'Leave the annotation k8s.ovn.org/egressip-mark out of a new EgressIP: OVN-Kubernetes assigns it'
    reason: Invalid
  - expression: request.operation != 'UPDATE' || !oldObject.metadata.?annotations[?'k8s.ovn.org/egressip-mark'].hasValue() || object.metadata.?annotations[?'k8s.ovn.org/egressip-mark'] == oldObject.metadata.?annotations[?'k8s.ovn.org/egressip-mark']
    message: An EgressIP keeps the annotation k8s.ovn.org/egressip-mark as OVN-Kubernetes assigned it
    reason: Invalid
  - expression: request.operation != 'UPDATE' || oldObject.metadata.?annotations[?'k8s.ovn.org/egressip-mark'].hasValue() || !object.metadata.?annotations[?'k8s.ovn.org/egressip-mark'].hasValue() || request.userInfo.username == 'system:serviceaccount:openshift-ovn-kubernetes:ovn-kubernetes-control-plane'
    message: Only OVN-Kubernetes may add the annotation k8s.ovn.org/egressip-mark
    reason: Invalid
--- # ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io egressip-mark-annotation-validation-binding
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: egressip-mark-annotation-validation-binding
spec:
  policyName: egressip-mark-annotation-validation
  validationActions:
  - Deny
--- # OperatorPKI.network.operator.openshift.io openshift-ovn-kubernetes/ovn
apiVersion: network.operator.openshift.io/v1
kind: OperatorPKI
metadata:
  name: ovn
  namespace: openshift-ovn-kubernetes
spec:
  targetCert:
    commonName: ovn
--- # OperatorPKI.network.operator.openshift.io openshift-ovn-kubernetes/signer
apiVersion: network.operator.openshift.io/v1
kind: OperatorPKI
metadata:
  name: signer
  namespace: openshift-ovn-kubernetes
spec:
  targetCert:
    commonName: ovn-kubernetes-signer
--- # ConfigMap openshift-config-managed/openshift-network-features
apiVersion: v1
data:
  policy_egress: "true"
  policy_peer_ipblock_exceptions: "true"
kind: ConfigMap
metadata:
  annotations:
    openshift.io/description: Tells the console which NetworkPolicy fields this network supports
  name: openshift-network-features
  namespace: openshift-config-managed
--- # ConfigMap openshift-ovn-kubernetes/ovnkube-script-lib
apiVersion: v1
data:
  README: |
    Each container's launch script is in its pod template.
kind: ConfigMap
metadata:
  name: ovnkube-script-lib
  namespace: openshift-ovn-kubernetes
--- # ConfigMap openshift-ovn-kubernetes/ovnkube-config
apiVersion: v1
data:
  ovnkube.conf: |
    [default]
    mtu="1400"
    cluster-subnets="10.128.0.0/14/23"
    encap-port="6081"
    enable-lflow-cache="true"
    lflow-cache-limit-kb="1048576"
    enable-udp-aggregation="true"
    udn-allowed-default-services="default/kubernetes,openshift-dns/dns-default"

    [kubernetes]
    service-cidrs="172.30.0.0/16"
    ovn-config-namespace="openshift-ovn-kubernetes"
    apiserver="https://api-int.example.test:6443"
    healthz-bind-address="0.0.0.0:10256"
    host-network-namespace="openshift-host-network"
    platform-type="None"
    dns-service-namespace="openshift-dns"
    dns-service-name="dns-default"

    [ovnkubernetesfeature]
    enable-egress-ip="true"
    enable-egress-firewall="true"
    enable-egress-qos="true"
    enable-egress-service="true"
    enable-multi-network="true"
    enable-network-segmentation="true"
    enable-preconfigured-udn-addresses="true"
    enable-admin-network-policy="true"
    enable-multi-external-gateway="true"
    egressip-node-healthcheck-port="9107"

    [gateway]
    mode="shared"
    nodeport="true"

    [logging]
    libovsdblogfile="/var/log/ovnkube/libovsdb.log"
    logfile-maxsize="100"
    logfile-maxbackups="5"
    logfile-maxage="0"
kind: ConfigMap
metadata:
  name: ovnkube-config
  namespace: openshift-ovn-kubernetes
--- # FlowSchema.flowcontrol.apiserver.k8s.io openshift-ovn-kubernetes
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: openshift-ovn-kubernetes
spec:
  distinguisherMethod:
    type: ByUser
  matchingPrecedence: 500
  priorityLevelConfiguration:
    name: system
  rules:
  - nonResourceRules:
    - nonResourceURLs:
      - '*'
      verbs:
      - '*'
    resourceRules:
    - apiGroups:
      - '*'
      clusterScope: true
      namespaces:
      - '*'
      resources:
      - '*'
      verbs:
      - '*'
    subjects:
    - kind: ServiceAccount
      serviceAccount:
        name: ovn-kubernetes-control-plane
        namespace: openshift-ovn-kubernetes
    - kind: ServiceAccount
      serviceAccount:
        name: ovn-kubernetes-node
        namespace: openshift-ovn-kubernetes
--- # Deployment.apps openshift-ovn-kubernetes/ovnkube-control-plane
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    kubernetes.io/description: Runs the OVN-Kubernetes cluster manager, which gives each node its subnets
    networkoperator.openshift.io/cluster-network-cidr: 10.128.0.0/14
    networkoperator.openshift.io/hybrid-overlay-status: disabled
    networkoperator.openshift.io/ip-family-mode: single-stack
    release.openshift.io/version: 4.22.0
  labels:
    networkoperator.openshift.io/generates-operator-status: stand-alone
  name: ovnkube-control-plane
  namespace: openshift-ovn-kubernetes
spec:
  replicas: 2
  selector:
    matchLabels:
      app: ovnkube-control-plane
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
    type: RollingUpdate
  template:
    metadata:
      annotations:
        kubectl.kubernetes.io/default-container: ovnkube-cluster-manager
        networkoperator.openshift.io/cluster-network-cidr: 10.128.0.0/14
        networkoperator.openshift.io/config-hash: 9273149d6b521b83a9f1d28d1c6a1a55
        networkoperator.openshift.io/hybrid-overlay-status: disabled
        networkoperator.openshift.io/ip-family-mode: single-stack
        target.workload.openshift.io/management: '{"effect": "PreferredDuringScheduling"}'
      labels:
        app: ovnkube-control-plane
        component: network
        kubernetes.io/os: linux
        openshift.io/component: network
        type: infra
    spec:
      containers:
      - args:
        - --logtostderr
        - --secure-listen-address=:9108
        - --tls-cipher-suites=TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256
        - --upstream=http://127.0.0.1:29108/
        - --tls-private-key-file=/etc/pki/tls/metrics-cert/tls.key
        - --tls-cert-file=/etc/pki/tls/metrics-cert/tls.crt
        command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          # Usage: FOLDER COMMAND...
          # Runs the command once the folder has a key pair.
          set -euo pipefail
          folder=$1
          shift

          waited=0
          until [[ -f $folder/tls.key && -f $folder/tls.crt ]]; do
            if ((waited >= 1200)); then
              echo "warning: still no serving certificate in $folder after $$((waited / 60)) minutes" >&2
            elif ((waited == 0)); then
              echo "waiting for a serving certificate in $folder"
            fi
            sleep 5
            waited=$$((waited + 5))
          done
          exec "$@"
        - await-certificate
        - /etc/pki/tls/metrics-cert
        - /usr/bin/kube-rbac-proxy
        image: example.test/kuberbacproxy:4.22.0
        name: kube-rbac-proxy
        ports:
        - containerPort: 9108
          name: https-9108
          protocol: TCP
        resources:
          requests:
            cpu: 10m
            memory: 20Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/pki/tls/metrics-cert
          name: ovn-control-plane-metrics-cert
          readOnly: true
      - args:
        - --config-file=/run/ovnkube-config/ovnkube.conf
        - --metrics-bind-address=127.0.0.1:29108
        - --metrics-enable-pprof
        - --metrics-enable-config-duration
        - --enable-multicast
        - --gateway-v4-masquerade-subnet=169.254.0.0/17
        - --gateway-v6-masquerade-subnet=fd69::/112
        - --enable-persistent-ips
        - --gateway-mode=shared
        command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          set -eo pipefail

          say() { printf '%(%FT%T%z)T %s\n' -1 "$*"; }
          fail() { say "$*" >&2; exit 1; }

          # retry TRIES SECONDS COMMAND... runs the command until it succeeds.
          retry() {
            local tries=$1 pause=$2
            shift 2
            until "$@"; do
              ((--tries > 0)) || return 1
              sleep "$pause"
            done
          }

          # load_overrides KEY... exports the variables under these keys of the ConfigMap env-overrides.
          load_overrides() {
            local key
            for key; do
              [[ -f /env/$key ]] || continue
              set -a
              # shellcheck source=/dev/null
              . "/env/$key"
              set +a
            done
          }

          # Becomes ovnkube. Interconnect is a flag in some images, and always on in later ones. The latest also name each zone after its node.
          run_ovnkube() {
            local help flag flags=()
            help=$$(/usr/bin/ovnkube --help 2>&1) || true
            [[ $help != *--enable-interconnect* || " $* " == *' --enable-interconnect '* ]] || flags+=(--enable-interconnect)
            for flag; do
              [[ $flag == --zone=* && $help == *--init-node* && $help != *'--zone '* ]] || flags+=("$flag")
            done
            set -x
            exec /usr/bin/ovnkube --loglevel="$OVN_KUBE_LOG_LEVEL" "${flags[@]}"
          }

          load_overrides _master
          run_ovnkube --init-cluster-manager="$K8S_NODE" "$@"
        - cluster-manager
        env:
        - name: OVN_KUBE_LOG_LEVEL
          value: "4"
        - name: K8S_NODE
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        - name: POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        image: example.test/ovn:4.22.0
        name: ovnkube-cluster-manager
        ports:
        - containerPort: 29108
          name: metrics-port
          protocol: TCP
        resources:
          requests:
            cpu: 10m
            memory: 300Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /run/ovnkube-config/
          name: ovnkube-config
        - mountPath: /env
          name: env-overrides
      dnsPolicy: Default
      hostNetwork: true
      nodeSelector:
        kubernetes.io/os: linux
        node-role.kubernetes.io/master: ""
      priorityClassName: system-cluster-critical
      serviceAccountName: ovn-kubernetes-control-plane
      tolerations:
      - key: node-role.kubernetes.io/master
        operator: Exists
      - key: node.kubernetes.io/not-ready
        operator: Exists
      - key: node.kubernetes.io/unreachable
        operator: Exists
      - key: node.kubernetes.io/network-unavailable
        operator: Exists
      volumes:
      - name: ovn-control-plane-metrics-cert
        secret:
          optional: true
          secretName: ovn-control-plane-metrics-cert
      - configMap:
          name: ovnkube-config
        name: ovnkube-config
      - configMap:
          name: env-overrides
          optional: true
        name: env-overrides
--- # DaemonSet.apps openshift-ovn-kubernetes/ovnkube-node
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    kubernetes.io/description: Runs OVN and OVN-Kubernetes on each node
    networkoperator.openshift.io/cluster-network-cidr: 10.128.0.0/14
    networkoperator.openshift.io/default-masquerade-network-cidrs: 169.254.0.0/17,fd69::/112
    networkoperator.openshift.io/hybrid-overlay-status: disabled
    networkoperator.openshift.io/ip-family-mode: single-stack
    release.openshift.io/version: 4.22.0
  labels:
    networkoperator.openshift.io/generates-operator-status: stand-alone
  name: ovnkube-node
  namespace: openshift-ovn-kubernetes
spec:
  selector:
    matchLabels:
      app: ovnkube-node
  template:
    metadata:
      annotations:
        cluster-autoscaler.kubernetes.io/enable-ds-eviction: "false"
        kubectl.kubernetes.io/default-container: ovnkube-controller
        networkoperator.openshift.io/cluster-network-cidr: 10.128.0.0/14
        networkoperator.openshift.io/config-hash: f56c693e81b74ababd8616879e7fe767
        networkoperator.openshift.io/hybrid-overlay-status: disabled
        networkoperator.openshift.io/ip-family-mode: single-stack
        target.workload.openshift.io/management: '{"effect": "PreferredDuringScheduling"}'
      labels:
        app: ovnkube-node
        component: network
        kubernetes.io/os: linux
        openshift.io/component: network
        ovn-db-pod: "true"
        type: infra
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: network.operator.openshift.io/dpu-host
                operator: DoesNotExist
              - key: network.operator.openshift.io/smart-nic
                operator: DoesNotExist
              - key: network.operator.openshift.io/dpu
                operator: DoesNotExist
      containers:
      - args:
        - --syslog-method=null
        - -vFACILITY:local0
        command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          set -eo pipefail

          say() { printf '%(%FT%T%z)T %s\n' -1 "$*"; }
          fail() { say "$*" >&2; exit 1; }

          # retry TRIES SECONDS COMMAND... runs the command until it succeeds.
          retry() {
            local tries=$1 pause=$2
            shift 2
            until "$@"; do
              ((--tries > 0)) || return 1
              sleep "$pause"
            done
          }

          # load_overrides KEY... exports the variables under these keys of the ConfigMap env-overrides.
          load_overrides() {
            local key
            for key; do
              [[ -f /env/$key ]] || continue
              set -a
              # shellcheck source=/dev/null
              . "/env/$key"
              set +a
            done
          }

          # Arguments say where the audit log goes. The log file gets that log, and the console all the rest.
          load_overrides "$K8S_NODE"
          set -x
          exec ovn-controller unix:/var/run/openvswitch/db.sock \
            -vfile:off \
            --no-chdir \
            --pidfile=/var/run/ovn/ovn-controller.pid \
            --log-file=/var/log/ovn/acl-audit-log.log \
            "$@" \
            "-vconsole:$OVN_LOG_LEVEL" \
            -vconsole:acl_log:off \
            "-vPATTERN:console:$OVN_LOG_PATTERN" \
            -vsyslog:acl_log:info \
            -vfile:acl_log:info
        - ovn-controller
        env:
        - name: OVN_LOG_LEVEL
          value: info
        - name: OVN_LOG_PATTERN
          value: '%D{%Y-%m-%dT%H:%M:%S.###Z}|%05N|%c%T|%p|%m'
        - name: K8S_NODE
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        image: example.test/ovn:4.22.0
        name: ovn-controller
        resources:
          requests:
            cpu: 10m
            memory: 300Mi
        securityContext:
          privileged: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/ovn/
          name: etc-openvswitch
        - mountPath: /run/ovn/
          name: run-ovn
        - mountPath: /var/log/ovn/
          name: node-log
        - mountPath: /env
          name: env-overrides
        - mountPath: /run/openvswitch
          name: run-openvswitch
        - mountPath: /etc/openvswitch
          name: etc-openvswitch
        - mountPath: /var/lib/openvswitch
          name: var-lib-openvswitch
        - mountPath: /dev/log
          name: log-socket
      - args:
        - "50"
        - "5"
        command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          set -eo pipefail

          say() { printf '%(%FT%T%z)T %s\n' -1 "$*"; }
          fail() { say "$*" >&2; exit 1; }

          # retry TRIES SECONDS COMMAND... runs the command until it succeeds.
          retry() {
            local tries=$1 pause=$2
            shift 2
            until "$@"; do
              ((--tries > 0)) || return 1
              sleep "$pause"
            done
          }

          # load_overrides KEY... exports the variables under these keys of the ConfigMap env-overrides.
          load_overrides() {
            local key
            for key; do
              [[ -f /env/$key ]] || continue
              set -a
              # shellcheck source=/dev/null
              . "/env/$key"
              set +a
            done
          }

          # Prints the audit log and rotates it. Arguments: megabytes in a file, number of files.
          max_bytes=$$(($1 * 1000000))
          max_files=$2
          stem=/var/log/ovn/acl-audit-log
          pidfile=/var/run/ovn/ovn-controller.pid
          shopt -s nullglob

          reopen() { ovs-appctl -t "/var/run/ovn/ovn-controller.$$(cat "$pidfile").ctl" vlog/reopen; }

          retry 30 2 test -s "$pidfile" || fail "ovn-controller has not written $pidfile"
          tail -F "$stem.log" 2>/dev/null &

          while true; do
            if [[ ! -f $stem.log ]]; then
              reopen
            elif (($$(stat -c %s "$stem.log") > max_bytes)); then
              mv "$stem.log" "$stem.$$(date +%Y-%m-%dT%H-%M-%S).log"
              reopen
            fi
            # Names sort by age, and the open file counts too.
            rotated=("$stem".*.log)
            excess=$$((${#rotated[@]} + 1 - max_files))
            if ((excess > 0)); then
              rm -f -- "${rotated[@]:0:excess}"
            fi
            sleep 30
          done
        - audit-log
        image: example.test/ovn:4.22.0
        name: ovn-acl-logging
        resources:
          requests:
            cpu: 10m
            memory: 20Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /run/ovn/
          name: run-ovn
        - mountPath: /var/log/ovn/
          name: node-log
      - args:
        - --logtostderr
        - --secure-listen-address=:9103
        - --tls-cipher-suites=TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256
        - --upstream=http://127.0.0.1:29103/
        - --tls-private-key-file=/etc/pki/tls/metrics-cert/tls.key
        - --tls-cert-file=/etc/pki/tls/metrics-cert/tls.crt
        command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          # Usage: FOLDER COMMAND...
          # Runs the command once the folder has a key pair.
          set -euo pipefail
          folder=$1
          shift

          waited=0
          until [[ -f $folder/tls.key && -f $folder/tls.crt ]]; do
            if ((waited >= 1200)); then
              echo "warning: still no serving certificate in $folder after $$((waited / 60)) minutes" >&2
            elif ((waited == 0)); then
              echo "waiting for a serving certificate in $folder"
            fi
            sleep 5
            waited=$$((waited + 5))
          done
          exec "$@"
        - await-certificate
        - /etc/pki/tls/metrics-cert
        - /usr/bin/kube-rbac-proxy
        image: example.test/kuberbacproxy:4.22.0
        name: kube-rbac-proxy-node
        ports:
        - containerPort: 9103
          name: https-9103
          protocol: TCP
        resources:
          requests:
            cpu: 10m
            memory: 20Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/pki/tls/metrics-cert
          name: ovn-node-metrics-cert
          readOnly: true
      - args:
        - --logtostderr
        - --secure-listen-address=:9105
        - --tls-cipher-suites=TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256
        - --upstream=http://127.0.0.1:29105/
        - --tls-private-key-file=/etc/pki/tls/metrics-cert/tls.key
        - --tls-cert-file=/etc/pki/tls/metrics-cert/tls.crt
        command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          # Usage: FOLDER COMMAND...
          # Runs the command once the folder has a key pair.
          set -euo pipefail
          folder=$1
          shift

          waited=0
          until [[ -f $folder/tls.key && -f $folder/tls.crt ]]; do
            if ((waited >= 1200)); then
              echo "warning: still no serving certificate in $folder after $$((waited / 60)) minutes" >&2
            elif ((waited == 0)); then
              echo "waiting for a serving certificate in $folder"
            fi
            sleep 5
            waited=$$((waited + 5))
          done
          exec "$@"
        - await-certificate
        - /etc/pki/tls/metrics-cert
        - /usr/bin/kube-rbac-proxy
        image: example.test/kuberbacproxy:4.22.0
        name: kube-rbac-proxy-ovn-metrics
        ports:
        - containerPort: 9105
          name: https-9105
          protocol: TCP
        resources:
          requests:
            cpu: 10m
            memory: 20Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/pki/tls/metrics-cert
          name: ovn-node-metrics-cert
          readOnly: true
      - command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          set -eo pipefail

          say() { printf '%(%FT%T%z)T %s\n' -1 "$*"; }
          fail() { say "$*" >&2; exit 1; }

          # retry TRIES SECONDS COMMAND... runs the command until it succeeds.
          retry() {
            local tries=$1 pause=$2
            shift 2
            until "$@"; do
              ((--tries > 0)) || return 1
              sleep "$pause"
            done
          }

          # load_overrides KEY... exports the variables under these keys of the ConfigMap env-overrides.
          load_overrides() {
            local key
            for key; do
              [[ -f /env/$key ]] || continue
              set -a
              # shellcheck source=/dev/null
              . "/env/$key"
              set +a
            done
          }

          load_overrides _master
          pidfile=/var/run/ovn/ovn-northd.pid

          stop() {
            OVN_MANAGE_OVSDB=no /usr/share/ovn/scripts/ovn-ctl stop_northd
            rm -f "$pidfile"
            exit 0
          }
          trap stop TERM INT

          set -mx
          ovn-northd --no-chdir "-vconsole:$OVN_LOG_LEVEL" -vfile:off "-vPATTERN:console:$OVN_LOG_PATTERN" \
            --pidfile "$pidfile" --n-threads=1 &
          wait $!
        - northd
        env:
        - name: OVN_LOG_LEVEL
          value: info
        - name: OVN_LOG_PATTERN
          value: '%D{%Y-%m-%dT%H:%M:%S.###Z}|%05N|%c%T|%p|%m'
        image: example.test/ovn:4.22.0
        name: northd
        resources:
          requests:
            cpu: 10m
            memory: 70Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/ovn/
          name: etc-openvswitch
        - mountPath: /run/ovn/
          name: run-ovn
        - mountPath: /var/log/ovn/
          name: node-log
        - mountPath: /env
          name: env-overrides
      - args:
        - nb
        command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          set -eo pipefail

          say() { printf '%(%FT%T%z)T %s\n' -1 "$*"; }
          fail() { say "$*" >&2; exit 1; }

          # retry TRIES SECONDS COMMAND... runs the command until it succeeds.
          retry() {
            local tries=$1 pause=$2
            shift 2
            until "$@"; do
              ((--tries > 0)) || return 1
              sleep "$pause"
            done
          }

          # load_overrides KEY... exports the variables under these keys of the ConfigMap env-overrides.
          load_overrides() {
            local key
            for key; do
              [[ -f /env/$key ]] || continue
              set -a
              # shellcheck source=/dev/null
              . "/env/$key"
              set +a
            done
          }

          # Serves the node's own database. Argument: nb or sb.
          load_overrides _master "$K8S_NODE"
          db=$1

          stop() {
            /usr/share/ovn/scripts/ovn-ctl "stop_${db}_ovsdb"
            rm -f "/var/run/ovn/ovn${db}_db.pid"
            exit 0
          }
          trap stop TERM INT

          set -mx
          /usr/share/ovn/scripts/ovn-ctl --no-monitor "--db-$db-sock=/var/run/ovn/ovn${db}_db.sock" \
            "--ovn-$db-log=-vconsole:$OVN_LOG_LEVEL -vfile:off -vPATTERN:console:$OVN_LOG_PATTERN" \
            "run_${db}_ovsdb" &
          wait $!
        - database
        env:
        - name: OVN_LOG_LEVEL
          value: info
        - name: OVN_LOG_PATTERN
          value: '%D{%Y-%m-%dT%H:%M:%S.###Z}|%05N|%c%T|%p|%m'
        - name: K8S_NODE
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        image: example.test/ovn:4.22.0
        lifecycle:
          postStart:
            exec:
              command:
              - /bin/bash
              - -c
              - |
                #!/bin/bash
                set -eo pipefail

                say() { printf '%(%FT%T%z)T %s\n' -1 "$*"; }
                fail() { say "$*" >&2; exit 1; }

                # retry TRIES SECONDS COMMAND... runs the command until it succeeds.
                retry() {
                  local tries=$1 pause=$2
                  shift 2
                  until "$@"; do
                    ((--tries > 0)) || return 1
                    sleep "$pause"
                  done
                }

                # load_overrides KEY... exports the variables under these keys of the ConfigMap env-overrides.
                load_overrides() {
                  local key
                  for key; do
                    [[ -f /env/$key ]] || continue
                    set -a
                    # shellcheck source=/dev/null
                    . "/env/$key"
                    set +a
                  done
                }

                # Configures a database that has just started. Arguments: nb or sb, the
                # inactivity probe in milliseconds and, for nb, the columns of NB_Global.
                load_overrides "$K8S_NODE"
                db=$1
                probe=$2
                shift 2

                rm -f "/var/run/ovn/ovn${db}_db.pid"
                retry 61 2 "ovn-${db}ctl" -t 5 "--inactivity-probe=$probe" set-connection "punix:/var/run/ovn/ovn${db}_db.sock" ||
                  fail "the $db database does not answer"

                if [[ $db == nb ]]; then
                  # Each node is an interconnect zone, named after it.
                  retry 21 2 ovn-nbctl -t 5 set nb_global . "name=\"$K8S_NODE\"" "options:name=\"$K8S_NODE\"" "$@" ||
                    fail "the nb database does not take its global options"
                fi
              - database-setup
              - nb
              - "60000"
              - options:northd_probe_interval=10000
              - options:northd-backoff-interval-ms=300
              - ipsec=false
              - options:ipsec_encapsulation=false
        name: nbdb
        readinessProbe:
          exec:
            command:
            - /bin/bash
            - -c
            - |
              #!/bin/bash
              # Argument: nb or sb.
              status=$$(/usr/bin/ovn-appctl -t "/var/run/ovn/ovn$1_db.ctl" --timeout=3 ovsdb-server/sync-status 2>&1)
              if [[ $status != *"state: active"* ]]; then
                echo "the $1 database is not active: $status"
                exit 1
              fi
            - database-ready
            - nb
          initialDelaySeconds: 10
          timeoutSeconds: 5
        resources:
          requests:
            cpu: 10m
            memory: 300Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/ovn/
          name: etc-openvswitch
        - mountPath: /run/ovn/
          name: run-ovn
        - mountPath: /var/log/ovn/
          name: node-log
        - mountPath: /env
          name: env-overrides
      - args:
        - sb
        command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          set -eo pipefail

          say() { printf '%(%FT%T%z)T %s\n' -1 "$*"; }
          fail() { say "$*" >&2; exit 1; }

          # retry TRIES SECONDS COMMAND... runs the command until it succeeds.
          retry() {
            local tries=$1 pause=$2
            shift 2
            until "$@"; do
              ((--tries > 0)) || return 1
              sleep "$pause"
            done
          }

          # load_overrides KEY... exports the variables under these keys of the ConfigMap env-overrides.
          load_overrides() {
            local key
            for key; do
              [[ -f /env/$key ]] || continue
              set -a
              # shellcheck source=/dev/null
              . "/env/$key"
              set +a
            done
          }

          # Serves the node's own database. Argument: nb or sb.
          load_overrides _master "$K8S_NODE"
          db=$1

          stop() {
            /usr/share/ovn/scripts/ovn-ctl "stop_${db}_ovsdb"
            rm -f "/var/run/ovn/ovn${db}_db.pid"
            exit 0
          }
          trap stop TERM INT

          set -mx
          /usr/share/ovn/scripts/ovn-ctl --no-monitor "--db-$db-sock=/var/run/ovn/ovn${db}_db.sock" \
            "--ovn-$db-log=-vconsole:$OVN_LOG_LEVEL -vfile:off -vPATTERN:console:$OVN_LOG_PATTERN" \
            "run_${db}_ovsdb" &
          wait $!
        - database
        env:
        - name: OVN_LOG_LEVEL
          value: info
        - name: OVN_LOG_PATTERN
          value: '%D{%Y-%m-%dT%H:%M:%S.###Z}|%05N|%c%T|%p|%m'
        image: example.test/ovn:4.22.0
        lifecycle:
          postStart:
            exec:
              command:
              - /bin/bash
              - -c
              - |
                #!/bin/bash
                set -eo pipefail

                say() { printf '%(%FT%T%z)T %s\n' -1 "$*"; }
                fail() { say "$*" >&2; exit 1; }

                # retry TRIES SECONDS COMMAND... runs the command until it succeeds.
                retry() {
                  local tries=$1 pause=$2
                  shift 2
                  until "$@"; do
                    ((--tries > 0)) || return 1
                    sleep "$pause"
                  done
                }

                # load_overrides KEY... exports the variables under these keys of the ConfigMap env-overrides.
                load_overrides() {
                  local key
                  for key; do
                    [[ -f /env/$key ]] || continue
                    set -a
                    # shellcheck source=/dev/null
                    . "/env/$key"
                    set +a
                  done
                }

                # Configures a database that has just started. Arguments: nb or sb, the
                # inactivity probe in milliseconds and, for nb, the columns of NB_Global.
                load_overrides "$K8S_NODE"
                db=$1
                probe=$2
                shift 2

                rm -f "/var/run/ovn/ovn${db}_db.pid"
                retry 61 2 "ovn-${db}ctl" -t 5 "--inactivity-probe=$probe" set-connection "punix:/var/run/ovn/ovn${db}_db.sock" ||
                  fail "the $db database does not answer"

                if [[ $db == nb ]]; then
                  # Each node is an interconnect zone, named after it.
                  retry 21 2 ovn-nbctl -t 5 set nb_global . "name=\"$K8S_NODE\"" "options:name=\"$K8S_NODE\"" "$@" ||
                    fail "the nb database does not take its global options"
                fi
              - database-setup
              - sb
              - "180000"
        name: sbdb
        readinessProbe:
          exec:
            command:
            - /bin/bash
            - -c
            - |
              #!/bin/bash
              # Argument: nb or sb.
              status=$$(/usr/bin/ovn-appctl -t "/var/run/ovn/ovn$1_db.ctl" --timeout=3 ovsdb-server/sync-status 2>&1)
              if [[ $status != *"state: active"* ]]; then
                echo "the $1 database is not active: $status"
                exit 1
              fi
            - database-ready
            - sb
          initialDelaySeconds: 10
          timeoutSeconds: 5
        resources:
          requests:
            cpu: 10m
            memory: 300Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/ovn/
          name: etc-openvswitch
        - mountPath: /run/ovn/
          name: run-ovn
        - mountPath: /var/log/ovn/
          name: node-log
        - mountPath: /env
          name: env-overrides
      - args:
        - --config-file=/run/ovnkube-config/ovnkube.conf
        - --metrics-bind-address=127.0.0.1:29103
        - --metrics-enable-pprof
        - --metrics-enable-config-duration
        - --enable-multicast
        - --gateway-v4-masquerade-subnet=169.254.0.0/17
        - --gateway-v6-masquerade-subnet=fd69::/112
        - --ovn-metrics-bind-address=127.0.0.1:29105
        - --export-ovs-metrics
        - --ovn-empty-lb-events
        - --disable-snat-multiple-gws
        - --gateway-mode=shared
        - --acl-logging-rate-limit=20
        - --disable-forwarding
        - --bootstrap-kubeconfig=/var/lib/kubelet/kubeconfig
        - --cert-dir=/etc/ovn/ovnkube-node-certs
        - --cert-duration=24h
        command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          set -eo pipefail

          say() { printf '%(%FT%T%z)T %s\n' -1 "$*"; }
          fail() { say "$*" >&2; exit 1; }

          # retry TRIES SECONDS COMMAND... runs the command until it succeeds.
          retry() {
            local tries=$1 pause=$2
            shift 2
            until "$@"; do
              ((--tries > 0)) || return 1
              sleep "$pause"
            done
          }

          # load_overrides KEY... exports the variables under these keys of the ConfigMap env-overrides.
          load_overrides() {
            local key
            for key; do
              [[ -f /env/$key ]] || continue
              set -a
              # shellcheck source=/dev/null
              . "/env/$key"
              set +a
            done
          }

          # Becomes ovnkube. Interconnect is a flag in some images, and always on in later ones. The latest also name each zone after its node.
          run_ovnkube() {
            local help flag flags=()
            help=$$(/usr/bin/ovnkube --help 2>&1) || true
            [[ $help != *--enable-interconnect* || " $* " == *' --enable-interconnect '* ]] || flags+=(--enable-interconnect)
            for flag; do
              [[ $flag == --zone=* && $help == *--init-node* && $help != *'--zone '* ]] || flags+=("$flag")
            done
            set -x
            exec /usr/bin/ovnkube --loglevel="$OVN_KUBE_LOG_LEVEL" "${flags[@]}"
          }

          # Keeps the tunnels' packets out of connection tracking.
          untrack_tunnels() {
            untrack iptables "$GENEVE_PORT"
            untrack ip6tables "$GENEVE_PORT"
            [[ -z $HYBRID_VXLAN_PORT ]] || untrack iptables "$HYBRID_VXLAN_PORT"
          }

          untrack() {
            "$1" -t raw -A PREROUTING -p udp --dport "$2" -j NOTRACK
            "$1" -t raw -A OUTPUT -p udp --dport "$2" -j NOTRACK
          }

          # Prepares to drop "fragmentation needed" from the addresses that drop_icmp_from is given.
          filter_icmp() {
            local target jump=(INPUT -p icmp --icmp-type fragmentation-needed -j CHECK_ICMP_SOURCE)
            iptables -X CHECK_ICMP_SOURCE || true
            empty_chain CHECK_ICMP_SOURCE
            iptables -D "${jump[@]}" || true
            iptables -I "${jump[@]}"
            empty_chain ICMP_ACTION
            for target in LOG DROP; do
              iptables -A ICMP_ACTION -j "$target"
            done
          }

          # An earlier pod may have left the chain behind.
          empty_chain() {
            iptables -N "$1" || true
            iptables -F "$1"
          }

          drop_icmp_from() {
            set -- CHECK_ICMP_SOURCE -p icmp -s "$1" -j ICMP_ACTION
            iptables -C "$@" || iptables -A "$@"
          }

          show_firewall() {
            iptables -nvL
            iptables -nvL -t nat
          }

          # Prepares the host, and starts ovnkube with the arguments and with whatever depends on the node.
          load_overrides "$K8S_NODE"

          # OVN can send gratuitous ARP from stale state while it starts. ovnkube removes this flow once in sync.
          drop_stale_arp() {
            local port number
            for port in $$(ovs-vsctl list-ports br-ex); do
              [[ $port == *to-br-int ]] || continue
              number=$$(ovs-vsctl get interface "$port" ofport)
              ovs-ofctl add-flow br-ex "cookie=0x0305,table=0,priority=499,in_port=$number,arp,arp_op=1,actions=drop"
              return 0
            done
            return 1
          }
          if ovs-vsctl br-exists br-ex; then
            ({ retry 90 2 drop_stale_arp || say "br-ex has no patch port, so stale ARP is not dropped"; } &)
          fi

          cp -f "${cni_source:-/usr/libexec/cni}/ovn-k8s-cni-overlay" /cni-bin-dir/

          untrack_tunnels

          sysctl -w "net.ipv4.ip_forward=$GLOBAL_FORWARDING"
          sysctl -w "net.ipv6.conf.all.forwarding=$GLOBAL_FORWARDING"

          flags=(--init-node="$K8S_NODE" --zone="$K8S_NODE")
          if [[ $OVN_NODE_MODE == dpu-host ]]; then
            flags+=(--ovnkube-node-mode=dpu-host --gateway-interface=derive-from-mgmt-port)
          else
            flags+=(--init-ovnkube-controller="$K8S_NODE" --gateway-interface=br-ex)
          fi
          if [[ -d /sys/class/net/br-ex1 ]]; then
            flags+=(--exgw-interface=br-ex1)
          fi

          # These come from variables, so that env-overrides can set them for one node.
          optional() { [[ -z $2 ]] || flags+=("--$1=$2"); }
          optional inactivity-probe "$OVN_CONTROLLER_INACTIVITY_PROBE"
          optional netflow-targets "$NETFLOW_COLLECTORS"
          optional sflow-targets "$SFLOW_COLLECTORS"
          optional ipfix-targets "$IPFIX_COLLECTORS"
          optional ipfix-cache-max-flows "$IPFIX_CACHE_MAX_FLOWS"
          optional ipfix-cache-active-timeout "$IPFIX_CACHE_ACTIVE_TIMEOUT"
          optional ipfix-sampling "$IPFIX_SAMPLING"
          optional ovnkube-node-mgmt-port-netdev "$OVNKUBE_NODE_MGMT_PORT_NETDEV"
          optional ovnkube-node-mgmt-port-dp-resource-name "$OVNKUBE_NODE_MGMT_PORT_DP_RESOURCE_NAME"

          # In an MTU migration ovnkube would not start on a node that has yet to reboot with the larger MTU.
          # Until then it keeps the smaller one. A flag cannot say so: ovnkube ignores one that has its default value.
          config=/run/ovnkube-config/ovnkube.conf
          setting() { sed -n "s/^$1=\"\(.*\)\"$/\1/p" "$config"; }
          routable=$$(setting routable-mtu)
          if [[ -n $routable && -f /sys/class/net/br-ex/mtu ]]; then
            headers=78 # Geneve over IPv6
            [[ $$(setting transport) != no-overlay ]] || headers=0
            if (($$(</sys/class/net/br-ex/mtu) < $$(setting mtu) + headers)); then
              say "br-ex is too small for MTU $$(setting mtu), so this node keeps $routable until it reboots"
              sed -e '/^routable-mtu=/d' -e "s/^mtu=.*/mtu=\"$routable\"/" "$config" >/run/ovnkube-before-migration.conf
              set -- "${@/#--config-file=*/--config-file=/run/ovnkube-before-migration.conf}"
            fi
          fi

          run_ovnkube "${flags[@]}" "$@"
        - ovnkube-node
        env:
        - name: OVN_KUBE_LOG_LEVEL
          value: "4"
        - name: K8S_NODE
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        - name: POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: KUBERNETES_SERVICE_PORT
          value: "6443"
        - name: KUBERNETES_SERVICE_HOST
          value: api-int.example.test
        - name: OVN_NODE_MODE
          value: full
        - name: OVN_CONTROLLER_INACTIVITY_PROBE
          value: "180000"
        - name: GENEVE_PORT
          value: "6081"
        - name: GLOBAL_FORWARDING
          value: "0"
        image: example.test/ovn:4.22.0
        lifecycle:
          preStop:
            exec:
              command:
              - rm
              - -f
              - /etc/cni/net.d/10-ovn-kubernetes.conf
        name: ovnkube-controller
        ports:
        - containerPort: 29105
          name: ovnmetrics-port
          protocol: TCP
        readinessProbe:
          exec:
            command:
            - test
            - -f
            - /etc/cni/net.d/10-ovn-kubernetes.conf
          initialDelaySeconds: 5
          periodSeconds: 30
        resources:
          requests:
            cpu: 10m
            memory: 600Mi
        securityContext:
          privileged: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /run/ovnkube-config/
          name: ovnkube-config
        - mountPath: /env
          name: env-overrides
        - mountPath: /run/openvswitch
          name: run-openvswitch
        - mountPath: /etc/openvswitch
          name: etc-openvswitch
        - mountPath: /var/lib/openvswitch
          name: var-lib-openvswitch
        - mountPath: /run/ovn/
          name: run-ovn
        - mountPath: /host
          mountPropagation: HostToContainer
          name: host-slash
          readOnly: true
        - mountPath: /run/netns
          mountPropagation: HostToContainer
          name: host-run-netns
          readOnly: true
        - mountPath: /etc/systemd/system
          name: systemd-units
          readOnly: true
        - mountPath: /run/ovn-kubernetes/
          name: host-run-ovn-kubernetes
        - mountPath: /cni-bin-dir
          name: host-cni-bin
        - mountPath: /etc/cni/net.d
          name: host-cni-netd
        - mountPath: /var/lib/cni/networks/ovn-k8s-cni-overlay
          name: host-var-lib-cni-networks-ovn-kubernetes
        - mountPath: /etc/ovn/
          name: etc-openvswitch
        - mountPath: /var/log/ovnkube/
          name: etc-openvswitch
        - mountPath: /run/systemd/private
          mountPropagation: HostToContainer
          name: run-systemd
          readOnly: true
          subPath: private
        - mountPath: /var/lib/kubelet
          mountPropagation: HostToContainer
          name: host-kubelet
          readOnly: true
      dnsPolicy: Default
      hostNetwork: true
      hostPID: true
      initContainers:
      - command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          # Leaves a kubeconfig on the host for whoever is to act as this node.
          echo "$NODE_KUBECONFIG" >/etc/ovn/kubeconfig
        - kubeconfig
        env:
        - name: NODE_KUBECONFIG
          value: '{"kind":"Config","apiVersion":"v1","clusters":[{"name":"default-cluster","cluster":{"server":"https://api-int.example.test:6443","certificate-authority":"/var/run/secrets/kubernetes.io/serviceaccount/ca.crt"}}],"users":[{"name":"default-auth","user":{"client-certificate":"/etc/ovn/ovnkube-node-certs/ovnkube-client-current.pem","client-key":"/etc/ovn/ovnkube-node-certs/ovnkube-client-current.pem"}}],"contexts":[{"name":"default-context","context":{"cluster":"default-cluster","user":"default-auth","namespace":"default"}}],"current-context":"default-context"}'
        image: example.test/ovn:4.22.0
        name: kubecfg-setup
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/ovn/
          name: etc-openvswitch
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      serviceAccountName: ovn-kubernetes-node
      tolerations:
      - operator: Exists
      volumes:
      - configMap:
          name: ovnkube-config
        name: ovnkube-config
      - configMap:
          name: env-overrides
          optional: true
        name: env-overrides
      - name: ovn-node-metrics-cert
        secret:
          optional: true
          secretName: ovn-node-metrics-cert
      - hostPath:
          path: /etc/systemd/system
        name: systemd-units
      - hostPath:
          path: /run/netns
        name: host-run-netns
      - hostPath:
          path: /var/lib/openvswitch/data
        name: var-lib-openvswitch
      - hostPath:
          path: /var/lib/ovn-ic/etc
        name: etc-openvswitch
      - hostPath:
          path: /var/run/openvswitch
        name: run-openvswitch
      - hostPath:
          path: /var/run/ovn-ic
        name: run-ovn
      - hostPath:
          path: /run/ovn-kubernetes
        name: host-run-ovn-kubernetes
      - hostPath:
          path: /var/lib/cni/bin
        name: host-cni-bin
      - hostPath:
          path: /var/run/multus/cni/net.d
        name: host-cni-netd
      - hostPath:
          path: /var/lib/cni/networks/ovn-k8s-cni-overlay
        name: host-var-lib-cni-networks-ovn-kubernetes
      - hostPath:
          path: /
        name: host-slash
      - hostPath:
          path: /run/systemd
        name: run-systemd
      - hostPath:
          path: /var/lib/kubelet
        name: host-kubelet
      - hostPath:
          path: /var/log/ovn
        name: node-log
      - hostPath:
          path: /dev/log
        name: log-socket
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
    type: RollingUpdate
--- # Role.rbac.authorization.k8s.io openshift-ovn-kubernetes/prometheus-k8s
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: prometheus-k8s
  namespace: openshift-ovn-kubernetes
rules:
- apiGroups:
  - ""
  resources:
  - services
  - endpoints
  - pods
  verbs:
  - get
  - list
  - watch
--- # RoleBinding.rbac.authorization.k8s.io openshift-ovn-kubernetes/prometheus-k8s
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: prometheus-k8s
  namespace: openshift-ovn-kubernetes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: prometheus-k8s
subjects:
- kind: ServiceAccount
  name: prometheus-k8s
  namespace: openshift-monitoring
--- # Service openshift-ovn-kubernetes/ovn-kubernetes-node
apiVersion: v1
kind: Service
metadata:
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: ovn-node-metrics-cert
  labels:
    app: ovnkube-node
  name: ovn-kubernetes-node
  namespace: openshift-ovn-kubernetes
spec:
  clusterIP: None
  ports:
  - name: metrics
    port: 9103
    protocol: TCP
    targetPort: 9103
  - name: ovn-metrics
    port: 9105
    protocol: TCP
    targetPort: 9105
  publishNotReadyAddresses: true
  selector:
    app: ovnkube-node
  type: ClusterIP
--- # ServiceMonitor.monitoring.coreos.com openshift-ovn-kubernetes/monitor-ovn-node
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  annotations:
    networkoperator.openshift.io/ignore-errors: ""
  labels:
    app: ovnkube-node
  name: monitor-ovn-node
  namespace: openshift-ovn-kubernetes
spec:
  endpoints:
  - bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    interval: 30s
    port: metrics
    scheme: https
    tlsConfig:
      caFile: /etc/prometheus/configmaps/serving-certs-ca-bundle/service-ca.crt
      serverName: ovn-kubernetes-node.openshift-ovn-kubernetes.svc
  - bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    interval: 30s
    port: ovn-metrics
    scheme: https
    tlsConfig:
      caFile: /etc/prometheus/configmaps/serving-certs-ca-bundle/service-ca.crt
      serverName: ovn-kubernetes-node.openshift-ovn-kubernetes.svc
  jobLabel: app
  namespaceSelector:
    matchNames:
    - openshift-ovn-kubernetes
  selector:
    matchLabels:
      app: ovnkube-node
--- # PrometheusRule.monitoring.coreos.com openshift-ovn-kubernetes/networking-rules
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  annotations:
    networkoperator.openshift.io/ignore-errors: ""
  labels:
    prometheus: k8s
    role: alert-rules
  name: networking-rules
  namespace: openshift-ovn-kubernetes
spec:
  groups:
  - name: cluster-network-operator-ovn.rules
    rules:
    - alert: NodeWithoutOVNKubeNodePodRunning
      annotations:
        description: Every Linux node needs one. Running pods keep their connections, but new pods, Services and policies do not take effect on that node.
        runbook_url: https://github.com/openshift/runbooks/blob/master/alerts/cluster-network-operator/NodeWithoutOVNKubeNodePodRunning.md
        summary: Node {{ $labels.node }} has no ovnkube-node pod.
      expr: (kube_node_info unless on(node) (kube_pod_info{namespace="openshift-ovn-kubernetes",pod=~"ovnkube-node.*"} or kube_node_labels{label_kubernetes_io_os="windows"})) > 0
      for: 20m
      labels:
        severity: warning
    - alert: OVNKubernetesControllerDisconnectedSouthboundDatabase
      annotations:
        description: Check the sbdb and ovn-controller containers. Running pods keep their connections, but new pods, Services and policies do not take effect on that node.
        runbook_url: https://github.com/openshift/runbooks/blob/master/alerts/cluster-network-operator/OVNKubernetesControllerDisconnectedSouthboundDatabase.md
        summary: ovn-controller on {{ $labels.node }} has lost its southbound database.
      expr: max_over_time(ovn_controller_southbound_database_connected[5m]) == 0
      for: 10m
      labels:
        severity: warning
    - alert: OVNKubernetesNodePodAddError
      annotations:
        description: Over a tenth of the CNI ADD requests on {{ $labels.instance }} fail. The kubelet keeps trying.
        summary: OVN-Kubernetes often fails to set up a pod's network.
      expr: sum by (instance, namespace) (rate(ovnkube_node_cni_request_duration_seconds_count{command="ADD",err="true"}[5m])) / sum by (instance, namespace) (rate(ovnkube_node_cni_request_duration_seconds_count{command="ADD"}[5m])) > 0.1
      for: 15m
      labels:
        severity: warning
    - alert: OVNKubernetesNodePodDeleteError
      annotations:
        description: Over a tenth of the CNI DEL requests on {{ $labels.instance }} fail. The kubelet keeps trying.
        summary: OVN-Kubernetes often fails to tear down a pod's network.
      expr: sum by (instance, namespace) (rate(ovnkube_node_cni_request_duration_seconds_count{command="DEL",err="true"}[5m])) / sum by (instance, namespace) (rate(ovnkube_node_cni_request_duration_seconds_count{command="DEL"}[5m])) > 0.1
      for: 15m
      labels:
        severity: warning
    - alert: OVNKubernetesResourceRetryFailure
      annotations:
        description: Its retries ran out, so the object has no effect. The ovnkube logs name it, and say whether it is invalid.
        summary: OVN-Kubernetes has given up on an object.
      expr: increase(ovnkube_resource_retry_failures_total[10m]) > 0
      labels:
        severity: warning
    - alert: OVNKubernetesNodeOVSOverflowUserspace
      annotations:
        description: A netlink socket buffer on {{ $labels.instance }} keeps overflowing.
        summary: ovs-vswitchd is losing packets.
      expr: increase(ovs_vswitchd_netlink_overflow[5m]) > 0
      for: 15m
      labels:
        severity: warning
    - alert: OVNKubernetesNodeOVSOverflowKernel
      annotations:
        description: A netlink socket buffer on {{ $labels.instance }} keeps overflowing.
        summary: The openvswitch kernel module is losing packets.
      expr: increase(ovs_vswitchd_dp_flows_lookup_lost[5m]) > 0
      for: 15m
      labels:
        severity: warning
    - alert: NorthboundStale
      annotations:
        description: Check the ovnkube-controller and nbdb containers. Running pods keep their connections, but new pods, Services and policies do not take effect on that node.
        runbook_url: https://github.com/openshift/runbooks/blob/master/alerts/cluster-network-operator/NorthboundStaleAlert.md
        summary: The northbound database of {{ $labels.instance }} is over two minutes out of date.
      expr: time() - max_over_time(ovnkube_controller_nb_e2e_timestamp[5m]) > 120
      for: 10m
      labels:
        severity: warning
    - alert: SouthboundStale
      annotations:
        description: Check the northd and sbdb containers. Running pods keep their connections, but new pods, Services and policies do not take effect on that node.
        runbook_url: https://github.com/openshift/runbooks/blob/master/alerts/cluster-network-operator/SouthboundStaleAlert.md
        summary: The southbound database of {{ $labels.instance }} is over two minutes behind the northbound one.
      expr: max_over_time(ovnkube_controller_nb_e2e_timestamp[5m]) - max_over_time(ovnkube_controller_sb_e2e_timestamp[5m]) > 120
      for: 10m
      labels:
        severity: warning
    - alert: OVNKubernetesNorthboundDatabaseCPUUsageHigh
      annotations:
        description: The database can use only one, so changes to this node's network may be slow.
        summary: nbdb on {{ $labels.instance }} uses {{ $value | humanizePercentage }} of a CPU.
      expr: sum by (instance, name, namespace) (rate(container_cpu_usage_seconds_total{container="nbdb"}[5m])) > 0.8
      for: 15m
      labels:
        severity: info
    - alert: OVNKubernetesSouthboundDatabaseCPUUsageHigh
      annotations:
        description: The database can use only one, so changes to this node's network may be slow.
        summary: sbdb on {{ $labels.instance }} uses {{ $value | humanizePercentage }} of a CPU.
      expr: sum by (instance, name, namespace) (rate(container_cpu_usage_seconds_total{container="sbdb"}[5m])) > 0.8
      for: 15m
      labels:
        severity: info
    - alert: OVNKubernetesNorthdInactive
      annotations:
        description: Check the northd container. Running pods keep their connections, but new pods, Services and policies do not take effect on that node.
        runbook_url: https://github.com/openshift/runbooks/blob/master/alerts/cluster-network-operator/OVNKubernetesNorthdInactive.md
        summary: ovn-northd on {{ $labels.instance }} is paused or on standby.
      expr: count by (instance, name, namespace) (ovn_northd_status != 1) > 0
      for: 10m
      labels:
        severity: warning
--- # Service openshift-ovn-kubernetes/ovn-kubernetes-control-plane
apiVersion: v1
kind: Service
metadata:
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: ovn-control-plane-metrics-cert
  labels:
    app: ovnkube-control-plane
  name: ovn-kubernetes-control-plane
  namespace: openshift-ovn-kubernetes
spec:
  clusterIP: None
  ports:
  - name: metrics
    port: 9108
    protocol: TCP
    targetPort: 9108
  publishNotReadyAddresses: true
  selector:
    app: ovnkube-control-plane
  type: ClusterIP
--- # ServiceMonitor.monitoring.coreos.com openshift-ovn-kubernetes/monitor-ovn-control-plane-metrics
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  annotations:
    networkoperator.openshift.io/ignore-errors: ""
  labels:
    app: ovnkube-control-plane
  name: monitor-ovn-control-plane-metrics
  namespace: openshift-ovn-kubernetes
spec:
  endpoints:
  - bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    interval: 30s
    port: metrics
    scheme: https
    tlsConfig:
      caFile: /etc/prometheus/configmaps/serving-certs-ca-bundle/service-ca.crt
      serverName: ovn-kubernetes-control-plane.openshift-ovn-kubernetes.svc
  jobLabel: app
  namespaceSelector:
    matchNames:
    - openshift-ovn-kubernetes
  selector:
    matchLabels:
      app: ovnkube-control-plane
--- # PrometheusRule.monitoring.coreos.com openshift-ovn-kubernetes/master-rules
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  annotations:
    networkoperator.openshift.io/ignore-errors: ""
  labels:
    prometheus: k8s
    role: alert-rules
  name: master-rules
  namespace: openshift-ovn-kubernetes
spec:
  groups:
  - name: cluster-network-operator-master.rules
    rules:
    - expr: max by () (ovnkube_controller_egress_routing_via_host)
      record: cluster:ovnkube_controller_egress_routing_via_host:max
    - expr: max by (table_name) (ovnkube_controller_admin_network_policies_db_objects)
      record: cluster:ovnkube_controller_admin_network_policies_db_objects:max
    - expr: max by (table_name) (ovnkube_controller_baseline_admin_network_policies_db_objects)
      record: cluster:ovnkube_controller_baseline_admin_network_policies_db_objects:max
    - expr: max by (direction, action) (ovnkube_controller_admin_network_policies_rules)
      record: cluster:ovnkube_controller_admin_network_policies_rules:max
    - expr: max by (direction, action) (ovnkube_controller_baseline_admin_network_policies_rules)
      record: cluster:ovnkube_controller_baseline_admin_network_policies_rules:max
    - expr: max by (role, topology) (ovnkube_clustermanager_user_defined_networks)
      record: cluster:ovnkube_clustermanager_user_defined_networks:max
    - expr: max by (role, topology, transport) (ovnkube_clustermanager_cluster_user_defined_networks)
      record: cluster:ovnkube_clustermanager_cluster_user_defined_networks:max
    - alert: V4SubnetAllocationThresholdExceeded
      annotations:
        description: Once they run out, new nodes cannot run pods. Widen the cluster network before then.
        runbook_url: https://github.com/openshift/runbooks/blob/master/alerts/cluster-network-operator/V4SubnetAllocationThresholdExceeded.md
        summary: Nodes hold {{ $value | humanizePercentage }} of the IPv4 subnets.
      expr: ovnkube_clustermanager_allocated_v4_host_subnets / ovnkube_clustermanager_num_v4_host_subnets > 0.8
      for: 10m
      labels:
        severity: warning
    - alert: V6SubnetAllocationThresholdExceeded
      annotations:
        description: Once they run out, new nodes cannot run pods. Widen the cluster network before then.
        summary: Nodes hold {{ $value | humanizePercentage }} of the IPv6 subnets.
      expr: ovnkube_clustermanager_allocated_v6_host_subnets / ovnkube_clustermanager_num_v6_host_subnets > 0.8
      for: 10m
      labels:
        severity: warning
    - alert: NoRunningOvnControlPlane
      annotations:
        description: Prometheus can reach none of them. Running pods keep their connections, but new nodes get no subnet and egress IPs do not move.
        runbook_url: https://github.com/openshift/runbooks/blob/master/alerts/cluster-network-operator/NoRunningOvnControlPlane.md
        summary: No ovnkube-control-plane pod is up.
      expr: absent(up{job="ovnkube-control-plane", namespace="openshift-ovn-kubernetes"} == 1)
      for: 5m
      labels:
        namespace: openshift-ovn-kubernetes
        severity: critical
    - alert: NoOvnClusterManagerLeader
      annotations:
        description: Only the leader does any work. Running pods keep their connections, but new nodes get no subnet and egress IPs do not move.
        runbook_url: https://github.com/openshift/runbooks/blob/master/alerts/cluster-network-operator/NoOvnClusterManagerLeader.md
        summary: No ovnkube-control-plane pod holds the lease.
      expr: max by (namespace) (max_over_time(ovnkube_clustermanager_leader[5m])) == 0
      for: 5m
      labels:
        severity: critical
--- # Namespace openshift-network-diagnostics
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    openshift.io/description: Checks of the cluster's connectivity
    openshift.io/node-selector: ""
    workload.openshift.io/allowed: management
  labels:
    openshift.io/cluster-monitoring: "true"
  name: openshift-network-diagnostics
--- # NetworkPolicy.networking.k8s.io openshift-network-diagnostics/default-deny
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default-deny
  namespace: openshift-network-diagnostics
spec:
  podSelector: {}
  policyTypes:
  - Ingress
  - Egress
--- # ServiceAccount openshift-network-diagnostics/network-diagnostics
apiVersion: v1
kind: ServiceAccount
metadata:
  name: network-diagnostics
  namespace: openshift-network-diagnostics
--- # Role.rbac.authorization.k8s.io openshift-network-diagnostics/network-diagnostics
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: network-diagnostics
  namespace: openshift-network-diagnostics
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - get
  - list
  - watch
--- # RoleBinding.rbac.authorization.k8s.io openshift-network-diagnostics/network-diagnostics
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: network-diagnostics
  namespace: openshift-network-diagnostics
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: network-diagnostics
subjects:
- kind: ServiceAccount
  name: network-diagnostics
  namespace: openshift-network-diagnostics
--- # ClusterRole.rbac.authorization.k8s.io network-diagnostics
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: network-diagnostics
rules:
- apiGroups:
  - ""
  resources:
  - endpoints
  - namespaces
  - pods
  - services
  - nodes
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  - events.k8s.io
  resources:
  - events
  verbs:
  - get
  - list
  - watch
  - create
- apiGroups:
  - apps
  resources:
  - replicasets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - controlplane.operator.openshift.io
  resources:
  - podnetworkconnectivitychecks
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - controlplane.operator.openshift.io
  resources:
  - podnetworkconnectivitychecks/status
  verbs:
  - update
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - config.openshift.io
  resources:
  - infrastructures
  verbs:
  - get
  - list
  - watch
--- # ClusterRoleBinding.rbac.authorization.k8s.io network-diagnostics
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: network-diagnostics
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: network-diagnostics
subjects:
- kind: ServiceAccount
  name: network-diagnostics
  namespace: openshift-network-diagnostics
--- # RoleBinding.rbac.authorization.k8s.io kube-system/network-diagnostics
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: network-diagnostics
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: extension-apiserver-authentication-reader
subjects:
- kind: ServiceAccount
  name: network-diagnostics
  namespace: openshift-network-diagnostics
--- # ServiceAccount openshift-network-diagnostics/network-check-target
apiVersion: v1
kind: ServiceAccount
metadata:
  name: network-check-target
  namespace: openshift-network-diagnostics
--- # Deployment.apps openshift-network-diagnostics/network-check-source
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    kubernetes.io/description: Dials the endpoint of each PodNetworkConnectivityCheck
    networkoperator.openshift.io/non-critical: ""
    release.openshift.io/version: 4.22.0
  labels:
    networkoperator.openshift.io/generates-operator-status: ""
  name: network-check-source
  namespace: openshift-network-diagnostics
spec:
  replicas: 1
  selector:
    matchLabels:
      app: network-check-source
  strategy:
    type: Recreate
  template:
    metadata:
      annotations:
        openshift.io/required-scc: restricted-v2
        target.workload.openshift.io/management: '{"effect": "PreferredDuringScheduling"}'
      labels:
        app: network-check-source
        kubernetes.io/os: linux
    spec:
      containers:
      - args:
        - --listen
        - 0.0.0.0:17698
        - --namespace
        - $(POD_NAMESPACE)
        command:
        - cluster-network-check-endpoints
        env:
        - name: POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        image: example.test/checksource:4.22.0
        imagePullPolicy: IfNotPresent
        name: check-endpoints
        ports:
        - containerPort: 17698
          name: check-endpoints
          protocol: TCP
        resources:
          requests:
            cpu: 10m
            memory: 40Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
        terminationMessagePolicy: FallbackToLogsOnError
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: openshift-user-critical
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: network-diagnostics
--- # Service openshift-network-diagnostics/network-check-source
apiVersion: v1
kind: Service
metadata:
  labels:
    app: network-check-source
  name: network-check-source
  namespace: openshift-network-diagnostics
spec:
  clusterIP: None
  ports:
  - name: check-endpoints
    port: 17698
    protocol: TCP
    targetPort: 17698
  selector:
    app: network-check-source
  type: ClusterIP
--- # ServiceMonitor.monitoring.coreos.com openshift-network-diagnostics/network-check-source
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  annotations:
    networkoperator.openshift.io/ignore-errors: ""
  labels:
    app: network-check-source
  name: network-check-source
  namespace: openshift-network-diagnostics
spec:
  endpoints:
  - bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    interval: 30s
    port: check-endpoints
    scheme: https
    tlsConfig:
      insecureSkipVerify: true
  jobLabel: component
  namespaceSelector:
    matchNames:
    - openshift-network-diagnostics
  selector:
    matchLabels:
      app: network-check-source
--- # Role.rbac.authorization.k8s.io openshift-network-diagnostics/prometheus-k8s
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: prometheus-k8s
  namespace: openshift-network-diagnostics
rules:
- apiGroups:
  - ""
  resources:
  - services
  - endpoints
  - pods
  verbs:
  - get
  - list
  - watch
--- # RoleBinding.rbac.authorization.k8s.io openshift-network-diagnostics/prometheus-k8s
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: prometheus-k8s
  namespace: openshift-network-diagnostics
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: prometheus-k8s
subjects:
- kind: ServiceAccount
  name: prometheus-k8s
  namespace: openshift-monitoring
--- # DaemonSet.apps openshift-network-diagnostics/network-check-target
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    kubernetes.io/description: Answers the connectivity checks on each node
    networkoperator.openshift.io/non-critical: ""
    release.openshift.io/version: 4.22.0
  labels:
    networkoperator.openshift.io/generates-operator-status: ""
  name: network-check-target
  namespace: openshift-network-diagnostics
spec:
  selector:
    matchLabels:
      app: network-check-target
  template:
    metadata:
      annotations:
        openshift.io/required-scc: restricted-v2
        target.workload.openshift.io/management: '{"effect": "PreferredDuringScheduling"}'
      labels:
        app: network-check-target
        kubernetes.io/os: linux
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: network.operator.openshift.io/dpu-host
                operator: DoesNotExist
              - key: network.operator.openshift.io/dpu
                operator: DoesNotExist
      containers:
      - command:
        - cluster-network-check-target
        env:
        - name: K8S_NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        image: example.test/checktarget:4.22.0
        imagePullPolicy: IfNotPresent
        name: network-check-target-container
        ports:
        - containerPort: 8080
          protocol: TCP
        readinessProbe:
          httpGet:
            path: /
            port: 8080
          initialDelaySeconds: 30
          timeoutSeconds: 10
        resources:
          requests:
            cpu: 10m
            memory: 15Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
        terminationMessagePolicy: FallbackToLogsOnError
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: openshift-user-critical
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccount: network-check-target
      terminationGracePeriodSeconds: 10
      tolerations:
      - operator: Exists
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
    type: RollingUpdate
--- # Service openshift-network-diagnostics/network-check-target
apiVersion: v1
kind: Service
metadata:
  name: network-check-target
  namespace: openshift-network-diagnostics
spec:
  ports:
  - port: 80
    protocol: TCP
    targetPort: 8080
  selector:
    app: network-check-target
--- # NetworkPolicy.networking.k8s.io openshift-network-diagnostics/network-check-source
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: network-check-source
  namespace: openshift-network-diagnostics
spec:
  egress:
  - {}
  ingress:
  - ports:
    - port: 17698
  podSelector:
    matchLabels:
      app: network-check-source
  policyTypes:
  - Ingress
  - Egress
--- # NetworkPolicy.networking.k8s.io openshift-network-diagnostics/network-check-target
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: network-check-target
  namespace: openshift-network-diagnostics
spec:
  ingress:
  - ports:
    - port: 8080
  podSelector:
    matchLabels:
      app: network-check-target
  policyTypes:
  - Ingress
--- # Role.rbac.authorization.k8s.io openshift-config-managed/openshift-network-public-role
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  annotations:
    openshift.io/description: Reads the list of network features
  name: openshift-network-public-role
  namespace: openshift-config-managed
rules:
- apiGroups:
  - ""
  resourceNames:
  - openshift-network-features
  resources:
  - configmaps
  verbs:
  - get
--- # RoleBinding.rbac.authorization.k8s.io openshift-config-managed/openshift-network-public-role-binding
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations:
    openshift.io/description: Lets every signed-in user read the list of network features
  name: openshift-network-public-role-binding
  namespace: openshift-config-managed
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: openshift-network-public-role
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: Group
  name: system:authenticated
--- # Namespace openshift-network-node-identity
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    include.release.openshift.io/ibm-cloud-managed: "true"
    include.release.openshift.io/self-managed-high-availability: "true"
    include.release.openshift.io/single-node-developer: "true"
    openshift.io/description: Per-node credentials for the network's daemons
    openshift.io/node-selector: ""
    workload.openshift.io/allowed: management
  labels:
    openshift.io/cluster-monitoring: "true"
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
  name: openshift-network-node-identity
--- # NetworkPolicy.networking.k8s.io openshift-network-node-identity/default-deny
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default-deny
  namespace: openshift-network-node-identity
spec:
  podSelector: {}
  policyTypes:
  - Ingress
  - Egress
--- # ServiceAccount openshift-network-node-identity/network-node-identity
apiVersion: v1
kind: ServiceAccount
metadata:
  name: network-node-identity
  namespace: openshift-network-node-identity
--- # ClusterRole.rbac.authorization.k8s.io network-node-identity
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: network-node-identity
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  - pods
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
  - update
- apiGroups:
  - certificates.k8s.io
  resources:
  - certificatesigningrequests
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - certificates.k8s.io
  resources:
  - certificatesigningrequests/approval
  verbs:
  - update
- apiGroups:
  - certificates.k8s.io
  resourceNames:
  - kubernetes.io/kube-apiserver-client
  resources:
  - signers
  verbs:
  - approve
--- # ClusterRoleBinding.rbac.authorization.k8s.io network-node-identity
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: network-node-identity
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: network-node-identity
subjects:
- kind: ServiceAccount
  name: network-node-identity
  namespace: openshift-network-node-identity
--- # Role.rbac.authorization.k8s.io openshift-network-node-identity/network-node-identity-leases
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: network-node-identity-leases
  namespace: openshift-network-node-identity
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - list
  - update
--- # RoleBinding.rbac.authorization.k8s.io openshift-network-node-identity/network-node-identity-leases
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: network-node-identity-leases
  namespace: openshift-network-node-identity
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: network-node-identity-leases
subjects:
- kind: ServiceAccount
  name: network-node-identity
  namespace: openshift-network-node-identity
--- # RoleBinding.rbac.authorization.k8s.io openshift-network-node-identity/system:openshift:scc:hostnetwork-v2
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: system:openshift:scc:hostnetwork-v2
  namespace: openshift-network-node-identity
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: system:openshift:scc:hostnetwork-v2
subjects:
- kind: ServiceAccount
  name: network-node-identity
  namespace: openshift-network-node-identity
--- # ConfigMap openshift-network-node-identity/ovnkube-identity-cm
apiVersion: v1
data:
  additional-cert-acceptance-cond.json: |
    [
      {
        "commonNamePrefix": "system:multus",
        "organizations": [
          "system:multus"
        ],
        "groups": [
          "system:nodes",
          "system:multus",
          "system:authenticated"
        ],
        "userPrefixes": [
          "system:node",
          "system:multus"
        ]
      }
    ]
  additional-pod-admission-cond.json: |
    [
      {
        "commonNamePrefix": "system:multus",
        "allowedPodAnnotations": [
          "k8s.v1.cni.cncf.io/network-status"
        ]
      }
    ]
kind: ConfigMap
metadata:
  annotations:
    kubernetes.io/description: Which certificates Multus may have, and which pod annotations it may write
  name: ovnkube-identity-cm
  namespace: openshift-network-node-identity
--- # OperatorPKI.network.operator.openshift.io openshift-network-node-identity/network-node-identity
apiVersion: network.operator.openshift.io/v1
kind: OperatorPKI
metadata:
  name: network-node-identity
  namespace: openshift-network-node-identity
spec:
  targetCert:
    commonName: 127.0.0.1
--- # ValidatingWebhookConfiguration.admissionregistration.k8s.io network-node-identity.openshift.io
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  annotations:
    networkoperator.openshift.io/create-wait: "true"
  name: network-node-identity.openshift.io
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    caBundle: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJRRENCODZBREFnRUNBaFI5WGNSc0J1VEZoQStIdTdQY0k3bEdtRFBkNXpBRkJnTXJaWEF3RlRFVE1CRUcKQTFVRUF3d0tibVYwYjNBdGRHVnpkREFnRncweU5qRXlNalV4TlRNek5UaGFHQTh5TVRJMk1USXdNVEUxTXpNMQpPRm93RlRFVE1CRUdBMVVFQXd3S2JtVjBiM0F0ZEdWemREQXFNQVVHQXl0bGNBTWhBRFY0enYzdnVKWWdVYXlSCmk2YzdjY0NvYlJyNTlkM2VmL1FHOGNKdVFpTlhvMU13VVRBZEJnTlZIUTRFRmdRVWV0RUNseHNwOVVFU2tTd3kKb1AyR2dMeXJ6U3N3SHdZRFZSMGpCQmd3Rm9BVWV0RUNseHNwOVVFU2tTd3lvUDJHZ0x5cnpTc3dEd1lEVlIwVApBUUgvQkFVd0F3RUIvekFGQmdNclpYQURRUUJ5aWUxcFpjYkovRllQMC9PYmlCMWNsSWhYaDZla0pQYWR0ZHFZCmhkeGZ4YmJCS0JjYk10cGlEL1RTY01rcHc3RnlXTy9NK05nS3pmQ21vdHlla1EwQgotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
    url: https://127.0.0.1:9743/node
  name: node.network-node-identity.openshift.io
  rules:
  - apiGroups:
    - '*'
    apiVersions:
    - '*'
    operations:
    - UPDATE
    resources:
    - nodes/status
    scope: '*'
  sideEffects: None
- admissionReviewVersions:
  - v1
  clientConfig:
    caBundle: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJRRENCODZBREFnRUNBaFI5WGNSc0J1VEZoQStIdTdQY0k3bEdtRFBkNXpBRkJnTXJaWEF3RlRFVE1CRUcKQTFVRUF3d0tibVYwYjNBdGRHVnpkREFnRncweU5qRXlNalV4TlRNek5UaGFHQTh5TVRJMk1USXdNVEUxTXpNMQpPRm93RlRFVE1CRUdBMVVFQXd3S2JtVjBiM0F0ZEdWemREQXFNQVVHQXl0bGNBTWhBRFY0enYzdnVKWWdVYXlSCmk2YzdjY0NvYlJyNTlkM2VmL1FHOGNKdVFpTlhvMU13VVRBZEJnTlZIUTRFRmdRVWV0RUNseHNwOVVFU2tTd3kKb1AyR2dMeXJ6U3N3SHdZRFZSMGpCQmd3Rm9BVWV0RUNseHNwOVVFU2tTd3lvUDJHZ0x5cnpTc3dEd1lEVlIwVApBUUgvQkFVd0F3RUIvekFGQmdNclpYQURRUUJ5aWUxcFpjYkovRllQMC9PYmlCMWNsSWhYaDZla0pQYWR0ZHFZCmhkeGZ4YmJCS0JjYk10cGlEL1RTY01rcHc3RnlXTy9NK05nS3pmQ21vdHlla1EwQgotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
    url: https://127.0.0.1:9743/pod
  name: pod.network-node-identity.openshift.io
  rules:
  - apiGroups:
    - '*'
    apiVersions:
    - '*'
    operations:
    - UPDATE
    resources:
    - pods/status
    scope: '*'
  sideEffects: None
--- # DaemonSet.apps openshift-network-node-identity/network-node-identity
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    kubernetes.io/description: Approves the network daemons' certificates, and checks what they write
    release.openshift.io/version: 4.22.0
  labels:
    networkoperator.openshift.io/generates-operator-status: stand-alone
  name: network-node-identity
  namespace: openshift-network-node-identity
spec:
  selector:
    matchLabels:
      app: network-node-identity
  template:
    metadata:
      annotations:
        networkoperator.openshift.io/config-hash: 255268d6ffbd1817fc7c3c4e7a840376
        openshift.io/required-scc: hostnetwork-v2
        target.workload.openshift.io/management: '{"effect": "PreferredDuringScheduling"}'
      labels:
        app: network-node-identity
        component: network
        kubernetes.io/os: linux
        openshift.io/component: network
        type: infra
    spec:
      containers:
      - args:
        - webhook
        - --k8s-apiserver=https://api-int.example.test:6443
        - --disable-approver
        - --webhook-cert-dir=/etc/webhook-cert
        - --webhook-host=127.0.0.1
        - --webhook-port=9743
        - --enable-hybrid-overlay
        - --extra-allowed-user=system:serviceaccount:openshift-ovn-kubernetes:ovn-kubernetes-control-plane
        - --pod-admission-conditions=/var/run/ovnkube-identity-config/additional-pod-admission-cond.json
        - --wait-for-kubernetes-api=200s
        command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          # Usage: webhook|approver FLAG...
          set -e
          role=$1
          shift

          # The ConfigMap env-overrides can set variables, such as LOGLEVEL.
          if [[ -f /env/_master ]]; then
            set -a
            # shellcheck source=/dev/null
            . /env/_master
            set +a
          fi

          # Interconnect is a flag in some images, and always on in later ones.
          if [[ $role == webhook && $$(/usr/bin/ovnkube-identity --help 2>&1) == *--enable-interconnect* ]]; then
            set -- "$@" --enable-interconnect
          fi
          set -x
          exec /usr/bin/ovnkube-identity "$@" --loglevel="$LOGLEVEL"
        - network-node-identity
        env:
        - name: LOGLEVEL
          value: "2"
        - name: KUBERNETES_NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        image: example.test/ovn:4.22.0
        name: webhook
        resources:
          requests:
            cpu: 10m
            memory: 50Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /env
          name: env-overrides
        - mountPath: /var/run/ovnkube-identity-config
          name: ovnkube-identity-cm
        - mountPath: /etc/webhook-cert
          name: webhook-cert
      - args:
        - approver
        - --k8s-apiserver=https://api-int.example.test:6443
        - --disable-webhook
        - --csr-acceptance-conditions=/var/run/ovnkube-identity-config/additional-cert-acceptance-cond.json
        command:
        - /bin/bash
        - -c
        - |
          #!/bin/bash
          # Usage: webhook|approver FLAG...
          set -e
          role=$1
          shift

          # The ConfigMap env-overrides can set variables, such as LOGLEVEL.
          if [[ -f /env/_master ]]; then
            set -a
            # shellcheck source=/dev/null
            . /env/_master
            set +a
          fi

          # Interconnect is a flag in some images, and always on in later ones.
          if [[ $role == webhook && $$(/usr/bin/ovnkube-identity --help 2>&1) == *--enable-interconnect* ]]; then
            set -- "$@" --enable-interconnect
          fi
          set -x
          exec /usr/bin/ovnkube-identity "$@" --loglevel="$LOGLEVEL"
        - network-node-identity
        env:
        - name: LOGLEVEL
          value: "4"
        image: example.test/ovn:4.22.0
        name: approver
        resources:
          requests:
            cpu: 10m
            memory: 50Mi
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /env
          name: env-overrides
        - mountPath: /var/run/ovnkube-identity-config
          name: ovnkube-identity-cm
      dnsPolicy: Default
      hostNetwork: true
      nodeSelector:
        beta.kubernetes.io/os: linux
        node-role.kubernetes.io/master: ""
      priorityClassName: system-node-critical
      serviceAccountName: network-node-identity
      terminationGracePeriodSeconds: 200
      tolerations:
      - operator: Exists
      volumes:
      - name: webhook-cert
        secret:
          secretName: network-node-identity-cert
      - configMap:
          name: env-overrides
          optional: true
        name: env-overrides
      - configMap:
          name: ovnkube-identity-cm
        name: ovnkube-identity-cm
  updateStrategy:
    rollingUpdate:
      maxSurge: 100%
      maxUnavailable: 0
    type: RollingUpdate
--- # PrometheusRule.monitoring.coreos.com openshift-network-operator/openshift-network-operator-ipsec-rules
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  annotations:
    networkoperator.openshift.io/ignore-errors: ""
  labels:
    prometheus: k8s
    role: alert-rules
  name: openshift-network-operator-ipsec-rules
  namespace: openshift-network-operator
spec:
  groups:
  - name: openshift-network.rules
    rules:
    - expr: group by (mode, is_legacy_api) (openshift_network_operator_ipsec_state{namespace="openshift-network-operator"})
      record: openshift:openshift_network_operator_ipsec_state:info
--- # ValidatingAdmissionPolicy.admissionregistration.k8s.io servicecidrs.openshift.io
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: servicecidrs.openshift.io
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups:
      - networking.k8s.io
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resources:
      - servicecidrs
  validations:
  - expression: request.userInfo.username == 'system:apiserver' && 'system:masters' in request.userInfo.groups
    message: the service networks of an installed cluster cannot be changed through ServiceCIDR objects
--- # ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io servicecidrs-binding
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: servicecidrs-binding
spec:
  policyName: servicecidrs.openshift.io
  validationActions:
  - Deny
--- # ClusterRole.rbac.authorization.k8s.io openshift-iptables-alerter
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: openshift-iptables-alerter
rules:
- apiGroups:
  - ""
  - events.k8s.io
  resources:
  - events
  verbs:
  - get
  - list
  - create
--- # ServiceAccount openshift-network-operator/iptables-alerter
apiVersion: v1
kind: ServiceAccount
metadata:
  name: iptables-alerter
  namespace: openshift-network-operator
--- # ClusterRoleBinding.rbac.authorization.k8s.io openshift-iptables-alerter
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: openshift-iptables-alerter
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: openshift-iptables-alerter
subjects:
- kind: ServiceAccount
  name: iptables-alerter
  namespace: openshift-network-operator
--- # ConfigMap openshift-network-operator/iptables-alerter-script
apiVersion: v1
data:
  iptables-alerter.sh: |
    #!/bin/bash
    # Once an hour, posts an event for each pod of this node that has iptables rules.
    set -uo pipefail

    on_host() { chroot /host "$@"; }

    # Usage: first_rule COMMAND...
    # Prints a rule of the network namespace that the command enters. Fails if there is none.
    first_rule() {
      local rules
      rules=$("$@" iptables-save 2>/dev/null; "$@" ip6tables-save 2>/dev/null)
      grep -a -m 1 '^-A' <<<"$rules"
    }

    # Asking crictl about every pod can be costly, and most nodes have nothing to report.
    any_rules() {
      local pid
      for pid in $(lsns -t net -o pid -nr | sort -u); do
        if [[ $pid != 1 ]] && first_rule on_host /bin/nsenter -n -t "$pid" >/dev/null; then
          return 0
        fi
      done
      return 1
    }

    describe_sandbox() {
      local fields='{{with .status}}{{.metadata.namespace}} {{.metadata.name}} {{.metadata.uid}} {{.linux.namespaces.options.network}}{{end}}'
      local netns='{{range .info.runtimeSpec.linux.namespaces}}{{if eq .type "network"}}{{.path}}{{end}}{{end}}'
      on_host /bin/crictl inspectp -o go-template --template "$fields $netns" "$1" 2>/dev/null
    }

    # Usage: post_event NAMESPACE POD UID RULE
    post_event() {
      # The pod wrote the rule, so keep it to printable text that fits an event's note.
      local rule
      rule=$(LC_ALL=C tr -cd '[:print:]' <<<"${4:0:600}")
      kubectl create -f - <<EVENT
    apiVersion: events.k8s.io/v1
    kind: Event
    type: Normal
    reason: IPTablesUsageObserved
    action: IPTablesUsageObserved
    eventTime: "$(date -u +%FT%T.%6NZ)"
    metadata: {generateName: iptables-alert-, namespace: "$1", labels: {pod-uid: "$3"}}
    regarding: {kind: Pod, apiVersion: v1, name: "$2", namespace: "$1", uid: "$3"}
    reportingInstance: "$ALERTER_POD_NAME"
    reportingController: openshift.io/iptables-deprecation-alerter
    note: |
      The pod has iptables rules, which stop working with RHEL 10. Move it to nftables
      or eBPF: see https://access.redhat.com/solutions/6739041. One of its rules:
      $rule
    EVENT
    }

    check_sandbox() {
      local namespace pod uid network netns rule events
      read -r namespace pod uid network netns <<<"$(describe_sandbox "$1")"
      [[ $network == POD && $netns == /var/run/netns/* ]] || return 0
      rule=$(first_rule on_host /sbin/ip netns exec "${netns##*/}") || return 0
      events=$(kubectl get events -n "$namespace" -l "pod-uid=$uid" -o name) || return 1
      if [[ -z $events ]]; then
        echo "pod $namespace/$pod has iptables rules"
        post_event "$namespace" "$pod" "$uid" "$rule"
      fi
    }

    while true; do
      echo "$(date -u +%FT%TZ) looking for iptables rules"
      if any_rules; then
        for sandbox in $(on_host /bin/crictl pods -q); do
          check_sandbox "$sandbox" || echo "could not report sandbox $sandbox; trying again in an hour" >&2
        done
      fi
      sleep 3600
    done
kind: ConfigMap
metadata:
  name: iptables-alerter-script
  namespace: openshift-network-operator
--- # DaemonSet.apps openshift-network-operator/iptables-alerter
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    kubernetes.io/description: Posts an event for each pod that uses iptables
    networkoperator.openshift.io/non-critical: ""
    release.openshift.io/version: 4.22.0
  labels:
    networkoperator.openshift.io/generates-operator-status: stand-alone
  name: iptables-alerter
  namespace: openshift-network-operator
spec:
  selector:
    matchLabels:
      app: iptables-alerter
  template:
    metadata:
      annotations:
        cluster-autoscaler.kubernetes.io/enable-ds-eviction: "false"
        networkoperator.openshift.io/config-hash: 7e3d9b6e8403057ab781ab259707af5d
        target.workload.openshift.io/management: '{"effect": "PreferredDuringScheduling"}'
      labels:
        app: iptables-alerter
        component: network
        openshift.io/component: network
        type: infra
    spec:
      containers:
      - command:
        - /iptables-alerter/iptables-alerter.sh
        env:
        - name: CONTAINER_RUNTIME_ENDPOINT
          value: unix:///run/crio/crio.sock
        - name: ALERTER_POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        image: example.test/cli:4.22.0
        name: iptables-alerter
        resources:
          limits:
            cpu: 10m
          requests:
            cpu: 10m
            memory: 65Mi
        securityContext:
          privileged: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /iptables-alerter
          name: iptables-alerter-script
        - mountPath: /host
          mountPropagation: HostToContainer
          name: host-slash
          readOnly: true
      hostNetwork: true
      hostPID: true
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: openshift-user-critical
      serviceAccountName: iptables-alerter
      terminationGracePeriodSeconds: 10
      tolerations:
      - operator: Exists
      volumes:
      - configMap:
          defaultMode: 484
          name: iptables-alerter-script
        name: iptables-alerter-script
      - hostPath:
          path: /
        name: host-slash
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
    type: RollingUpdate
--- # NetworkPolicy.networking.k8s.io openshift-network-operator/iptables-alerter
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: iptables-alerter
  namespace: openshift-network-operator
spec:
  egress:
  - {}
  podSelector:
    matchLabels:
      app: iptables-alerter
  policyTypes:
  - Egress
--- # Namespace openshift-network-console
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    openshift.io/description: The Networking section of the web console
    openshift.io/node-selector: ""
    workload.openshift.io/allowed: management
  labels:
    openshift.io/cluster-monitoring: "true"
  name: openshift-network-console
--- # NetworkPolicy.networking.k8s.io openshift-network-console/default-deny
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default-deny
  namespace: openshift-network-console
spec:
  podSelector: {}
  policyTypes:
  - Ingress
  - Egress
--- # ServiceAccount openshift-network-console/networking-console-plugin
apiVersion: v1
kind: ServiceAccount
metadata:
  name: networking-console-plugin
  namespace: openshift-network-console
--- # ConfigMap openshift-network-console/networking-console-plugin
apiVersion: v1
data:
  nginx.conf: |
    events {}
    error_log /dev/stdout info;

    http {
      default_type application/octet-stream;
      include /etc/nginx/mime.types;
      keepalive_timeout 65;

      server {
        root /opt/app-root/src;
        ssl_certificate_key /var/cert/tls.key;
        ssl_certificate /var/cert/tls.crt;
        listen 9443 ssl;
        listen [::]:9443 ssl;

        # These two keep their names from one release to the next, so browsers must not keep them.
        location ~ ^/plugin-(manifest\.json|entry\.js)$ {
          add_header Expires 0;
          add_header Pragma no-cache;
          add_header Cache-Control "no-cache, no-store, must-revalidate, proxy-revalidate, max-age=0";
        }
      }
    }
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/component: networking-console-plugin
    app.kubernetes.io/managed-by: cluster-network-operator
    app.kubernetes.io/name: networking-console-plugin
    app.kubernetes.io/part-of: cluster-network-operator
  name: networking-console-plugin
  namespace: openshift-network-console
--- # Deployment.apps openshift-network-console/networking-console-plugin
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    kubernetes.io/description: Serves the Networking section of the web console
    networkoperator.openshift.io/non-critical: ""
    release.openshift.io/version: 4.22.0
  labels:
    app.kubernetes.io/component: networking-console-plugin
    app.kubernetes.io/managed-by: cluster-network-operator
    app.kubernetes.io/name: networking-console-plugin
    app.kubernetes.io/part-of: cluster-network-operator
    networkoperator.openshift.io/generates-operator-status: stand-alone
  name: networking-console-plugin
  namespace: openshift-network-console
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/component: networking-console-plugin
      app.kubernetes.io/managed-by: cluster-network-operator
      app.kubernetes.io/name: networking-console-plugin
      app.kubernetes.io/part-of: cluster-network-operator
  strategy:
    rollingUpdate:
      maxUnavailable: 1
    type: RollingUpdate
  template:
    metadata:
      annotations:
        networkoperator.openshift.io/config-hash: c42f90b4a10c0dd603b75c1e64b1674e
        openshift.io/required-scc: restricted-v2
        target.workload.openshift.io/management: '{"effect": "PreferredDuringScheduling"}'
      labels:
        app.kubernetes.io/component: networking-console-plugin
        app.kubernetes.io/managed-by: cluster-network-operator
        app.kubernetes.io/name: networking-console-plugin
        app.kubernetes.io/part-of: cluster-network-operator
    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  app.kubernetes.io/component: networking-console-plugin
                  app.kubernetes.io/managed-by: cluster-network-operator
                  app.kubernetes.io/name: networking-console-plugin
                  app.kubernetes.io/part-of: cluster-network-operator
              namespaces:
              - openshift-network-console
              topologyKey: kubernetes.io/hostname
            weight: 90
      automountServiceAccountToken: false
      containers:
      - command:
        - nginx
        - -c
        - /etc/nginx/nginx.conf
        - -g
        - daemon off;
        image: example.test/consoleplugin:4.22.0
        imagePullPolicy: IfNotPresent
        name: networking-console-plugin
        ports:
        - containerPort: 9443
          name: https
          protocol: TCP
        resources:
          requests:
            cpu: 10m
            memory: 50Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /var/cert
          name: networking-console-plugin-cert
          readOnly: true
        - mountPath: /etc/nginx/nginx.conf
          name: nginx-conf
          readOnly: true
          subPath: nginx.conf
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-cluster-critical
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: networking-console-plugin
      volumes:
      - configMap:
          name: networking-console-plugin
        name: nginx-conf
      - name: networking-console-plugin-cert
        secret:
          secretName: networking-console-plugin-cert
--- # Service openshift-network-console/networking-console-plugin
apiVersion: v1
kind: Service
metadata:
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: networking-console-plugin-cert
  labels:
    app.kubernetes.io/component: networking-console-plugin
    app.kubernetes.io/managed-by: cluster-network-operator
    app.kubernetes.io/name: networking-console-plugin
    app.kubernetes.io/part-of: cluster-network-operator
  name: networking-console-plugin
  namespace: openshift-network-console
spec:
  ports:
  - name: https
    port: 9443
    protocol: TCP
    targetPort: https
  selector:
    app.kubernetes.io/component: networking-console-plugin
    app.kubernetes.io/managed-by: cluster-network-operator
    app.kubernetes.io/name: networking-console-plugin
    app.kubernetes.io/part-of: cluster-network-operator
--- # ConsolePlugin.console.openshift.io networking-console-plugin
apiVersion: console.openshift.io/v1
kind: ConsolePlugin
metadata:
  labels:
    app.kubernetes.io/component: networking-console-plugin
    app.kubernetes.io/managed-by: cluster-network-operator
    app.kubernetes.io/name: networking-console-plugin
    app.kubernetes.io/part-of: cluster-network-operator
  name: networking-console-plugin
spec:
  backend:
    service:
      basePath: /
      name: networking-console-plugin
      namespace: openshift-network-console
      port: 9443
    type: Service
  displayName: Networking Console Plugin
  i18n:
    loadType: Preload
--- # NetworkPolicy.networking.k8s.io openshift-network-console/networking-console-plugin
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: networking-console-plugin
  namespace: openshift-network-console
spec:
  ingress:
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: openshift-console
    ports:
    - port: 9443
  podSelector:
    matchLabels:
      app.kubernetes.io/name: networking-console-plugin
  policyTypes:
  - Ingress
