---
apiVersion: operator.openshift.io/v1
kind: Network
metadata:
  name: cluster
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
        routingViaHost: false
      genevePort: 6081
      ipsecConfig:
        mode: External
      mtu: 8900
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
  operatorLogLevel: Normal
  serviceNetwork:
  - 172.30.0.0/16
  unsupportedConfigOverrides: null
  useMultiNetworkPolicy: false
status:
  conditions:
  - lastTransitionTime: "2026-12-01T12:00:00Z"
    message: ""
    reason: ""
    status: "False"
    type: ManagementStateDegraded
  - lastTransitionTime: "2026-12-01T12:00:00Z"
    message: the bill is overdue
    reason: Unpaid
    status: "True"
    type: Degraded
  - lastTransitionTime: "2026-12-01T12:00:00Z"
    message: DaemonSet "/default/agent" is rolling out (0 of 6 pods updated)
    reason: Deploying
    status: "True"
    type: Progressing
  - lastTransitionTime: "2026-12-01T12:00:00Z"
    message: ""
    reason: ""
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-01T12:00:00Z"
    message: ""
    reason: ""
    status: "True"
    type: Upgradeable
  version: 4.22.0
---
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata:
  annotations:
    network.operator.openshift.io/degraded-sources: '[{"source":"Billing","reason":"Unpaid","message":"the
      bill is overdue","since":"2026-12-01T12:00:00Z"},{"source":"Cloud","reason":"CloudAPIError","message":"no
      answer","since":"2026-12-01T12:00:00Z"}]'
    network.operator.openshift.io/last-seen-state: '{"DaemonsetStates":[{"ClusterName":"","Namespace":"default","Name":"agent","LastSeenStatus":{"currentNumberScheduled":6,"numberMisscheduled":0,"desiredNumberScheduled":6,"numberReady":6,"observedGeneration":2,"numberAvailable":6},"LastChangeTime":"2026-12-01T12:00:00Z"}],"DeploymentStates":[],"StatefulsetStates":[],"InstallComplete":true}'
    network.operator.openshift.io/rendered-machineconfig-state: '{"RenderedMachineConfig":[{"Name":"80-ipsec-master-extensions","Role":"master"},{"Name":"80-ipsec-worker-extensions","Role":"worker"}]}'
  name: network
spec: {}
status:
  conditions:
  - lastTransitionTime: "2026-12-01T12:00:00Z"
    message: the bill is overdue
    reason: Unpaid
    status: "True"
    type: Degraded
  - lastTransitionTime: "2026-12-01T12:00:00Z"
    message: DaemonSet "/default/agent" is rolling out (0 of 6 pods updated)
    reason: Deploying
    status: "True"
    type: Progressing
  - lastTransitionTime: "2026-12-01T12:00:00Z"
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-01T12:00:00Z"
    status: "False"
    type: ManagementStateDegraded
  - lastTransitionTime: "2026-12-01T12:00:00Z"
    status: "True"
    type: Upgradeable
  relatedObjects:
  - group: ""
    name: applied-cluster
    namespace: openshift-network-operator
    resource: configmaps
  - group: apiextensions.k8s.io
    name: network-attachment-definitions.k8s.cni.cncf.io
    resource: customresourcedefinitions
  - group: apiextensions.k8s.io
    name: ippools.whereabouts.cni.cncf.io
    resource: customresourcedefinitions
  - group: apiextensions.k8s.io
    name: overlappingrangeipreservations.whereabouts.cni.cncf.io
    resource: customresourcedefinitions
  - group: apiextensions.k8s.io
    name: nodeslicepools.whereabouts.cni.cncf.io
    resource: customresourcedefinitions
  - group: ""
    name: openshift-multus
    resource: namespaces
  - group: networking.k8s.io
    name: default-deny
    namespace: openshift-multus
    resource: networkpolicies
  - group: rbac.authorization.k8s.io
    name: multus
    resource: clusterroles
  - group: ""
    name: multus
    namespace: openshift-multus
    resource: serviceaccounts
  - group: rbac.authorization.k8s.io
    name: multus-transient
    resource: clusterrolebindings
  - group: ""
    name: multus-node-identity
    namespace: openshift-multus
    resource: serviceaccounts
  - group: rbac.authorization.k8s.io
    name: multus-group
    resource: clusterrolebindings
  - group: ""
    name: multus-ancillary-tools
    namespace: openshift-multus
    resource: serviceaccounts
  - group: rbac.authorization.k8s.io
    name: multus-ancillary-tools
    resource: clusterroles
  - group: rbac.authorization.k8s.io
    name: multus-ancillary-tools
    resource: clusterrolebindings
  - group: rbac.authorization.k8s.io
    name: multus-cluster-readers
    resource: clusterrolebindings
  - group: rbac.authorization.k8s.io
    name: whereabouts-cni
    resource: clusterroles
  - group: rbac.authorization.k8s.io
    name: multus-whereabouts
    resource: clusterrolebindings
  - group: rbac.authorization.k8s.io
    name: whereabouts-cni
    namespace: openshift-multus
    resource: roles
  - group: rbac.authorization.k8s.io
    name: multus-whereabouts
    namespace: openshift-multus
    resource: rolebindings
  - group: rbac.authorization.k8s.io
    name: net-attach-def-project
    resource: clusterroles
  - group: ""
    name: cni-copy-resources
    namespace: openshift-multus
    resource: configmaps
  - group: ""
    name: default-cni-sysctl-allowlist
    namespace: openshift-multus
    resource: configmaps
  - group: ""
    name: whereabouts-flatfile-config
    namespace: openshift-multus
    resource: configmaps
  - group: ""
    name: multus-daemon-config
    namespace: openshift-multus
    resource: configmaps
  - group: apps
    name: multus
    namespace: openshift-multus
    resource: daemonsets
  - group: apps
    name: multus-additional-cni-plugins
    namespace: openshift-multus
    resource: daemonsets
  - group: ""
    name: metrics-daemon-sa
    namespace: openshift-multus
    resource: serviceaccounts
  - group: rbac.authorization.k8s.io
    name: metrics-daemon-role
    resource: clusterroles
  - group: rbac.authorization.k8s.io
    name: metrics-daemon-sa-rolebinding
    resource: clusterrolebindings
  - group: apps
    name: network-metrics-daemon
    namespace: openshift-multus
    resource: daemonsets
  - group: ""
    name: network-metrics-service
    namespace: openshift-multus
    resource: services
  - group: monitoring.coreos.com
    name: monitor-network
    namespace: openshift-multus
    resource: servicemonitors
  - group: networking.k8s.io
    name: network-metrics
    namespace: openshift-multus
    resource: networkpolicies
  - group: rbac.authorization.k8s.io
    name: prometheus-k8s
    namespace: openshift-multus
    resource: roles
  - group: rbac.authorization.k8s.io
    name: prometheus-k8s
    namespace: openshift-multus
    resource: rolebindings
  - group: ""
    name: multus-admission-controller
    namespace: openshift-multus
    resource: services
  - group: ""
    name: multus-ac
    namespace: openshift-multus
    resource: serviceaccounts
  - group: rbac.authorization.k8s.io
    name: multus-admission-controller-webhook
    resource: clusterroles
  - group: rbac.authorization.k8s.io
    name: multus-admission-controller-webhook
    resource: clusterrolebindings
  - group: admissionregistration.k8s.io
    name: multus.openshift.io
    resource: validatingwebhookconfigurations
  - group: networking.k8s.io
    name: multus-admission-controller
    namespace: openshift-multus
    resource: networkpolicies
  - group: apps
    name: multus-admission-controller
    namespace: openshift-multus
    resource: deployments
  - group: monitoring.coreos.com
    name: monitor-multus-admission-controller
    namespace: openshift-multus
    resource: servicemonitors
  - group: monitoring.coreos.com
    name: prometheus-k8s-rules
    namespace: openshift-multus
    resource: prometheusrules
  - group: ""
    name: openshift-host-network
    resource: namespaces
  - group: ""
    name: host-network-namespace-quotas
    namespace: openshift-host-network
    resource: resourcequotas
  - group: networking.k8s.io
    name: default-deny
    namespace: openshift-host-network
    resource: networkpolicies
  - group: ""
    name: openshift-ovn-kubernetes
    resource: namespaces
  - group: networking.k8s.io
    name: default-deny
    namespace: openshift-ovn-kubernetes
    resource: networkpolicies
  - group: apiextensions.k8s.io
    name: egressfirewalls.k8s.ovn.org
    resource: customresourcedefinitions
  - group: apiextensions.k8s.io
    name: egressips.k8s.ovn.org
    resource: customresourcedefinitions
  - group: apiextensions.k8s.io
    name: egressqoses.k8s.ovn.org
    resource: customresourcedefinitions
  - group: apiextensions.k8s.io
    name: adminpolicybasedexternalroutes.k8s.ovn.org
    resource: customresourcedefinitions
  - group: apiextensions.k8s.io
    name: egressservices.k8s.ovn.org
    resource: customresourcedefinitions
  - group: apiextensions.k8s.io
    name: adminnetworkpolicies.policy.networking.k8s.io
    resource: customresourcedefinitions
  - group: apiextensions.k8s.io
    name: baselineadminnetworkpolicies.policy.networking.k8s.io
    resource: customresourcedefinitions
  - group: apiextensions.k8s.io
    name: ipamclaims.k8s.cni.cncf.io
    resource: customresourcedefinitions
  - group: apiextensions.k8s.io
    name: userdefinednetworks.k8s.ovn.org
    resource: customresourcedefinitions
  - group: apiextensions.k8s.io
    name: clusteruserdefinednetworks.k8s.ovn.org
    resource: customresourcedefinitions
  - group: ""
    name: ovn-kubernetes-node
    namespace: openshift-ovn-kubernetes
    resource: serviceaccounts
  - group: rbac.authorization.k8s.io
    name: openshift-ovn-kubernetes-node-limited
    namespace: openshift-ovn-kubernetes
    resource: roles
  - group: rbac.authorization.k8s.io
    name: openshift-ovn-kubernetes-nodes-identity-limited
    namespace: openshift-ovn-kubernetes
    resource: rolebindings
  - group: rbac.authorization.k8s.io
    name: openshift-ovn-kubernetes-node-limited
    resource: clusterroles
  - group: rbac.authorization.k8s.io
    name: openshift-ovn-kubernetes-node-identity-limited
    resource: clusterrolebindings
  - group: rbac.authorization.k8s.io
    name: openshift-ovn-kubernetes-kube-rbac-proxy
    resource: clusterroles
  - group: rbac.authorization.k8s.io
    name: openshift-ovn-kubernetes-node-kube-rbac-proxy
    resource: clusterrolebindings
  - group: ""
    name: ovn-kubernetes-control-plane
    namespace: openshift-ovn-kubernetes
    resource: serviceaccounts
  - group: rbac.authorization.k8s.io
    name: openshift-ovn-kubernetes-control-plane-limited
    resource: clusterroles
  - group: rbac.authorization.k8s.io
    name: openshift-ovn-kubernetes-control-plane-limited
    resource: clusterrolebindings
  - group: rbac.authorization.k8s.io
    name: openshift-ovn-kubernetes-control-plane-limited
    namespace: openshift-ovn-kubernetes
    resource: roles
  - group: rbac.authorization.k8s.io
    name: openshift-ovn-kubernetes-control-plane-limited
    namespace: openshift-ovn-kubernetes
    resource: rolebindings
  - group: rbac.authorization.k8s.io
    name: openshift-ovn-kubernetes-cluster-reader
    resource: clusterroles
  - group: rbac.authorization.k8s.io
    name: openshift-ovn-kubernetes-udn-editor
    resource: clusterroles
  - group: rbac.authorization.k8s.io
    name: openshift-ovn-kubernetes-udn-viewer
    resource: clusterroles
  - group: admissionregistration.k8s.io
    name: user-defined-networks-namespace-label
    resource: validatingadmissionpolicies
  - group: admissionregistration.k8s.io
    name: user-defined-networks-namespace-label-binding
    resource: validatingadmissionpolicybindings
  - group: admissionregistration.k8s.io
    name: default-network-annotation
    resource: validatingadmissionpolicies
  - group: admissionregistration.k8s.io
    name: default-network-annotation-binding
    resource: validatingadmissionpolicybindings
  - group: admissionregistration.k8s.io
    name: egressip-mark-annotation-validation
    resource: validatingadmissionpolicies
  - group: admissionregistration.k8s.io
    name: egressip-mark-annotation-validation-binding
    resource: validatingadmissionpolicybindings
  - group: network.operator.openshift.io
    name: ovn
    namespace: openshift-ovn-kubernetes
    resource: operatorpkis
  - group: network.operator.openshift.io
    name: signer
    namespace: openshift-ovn-kubernetes
    resource: operatorpkis
  - group: ""
    name: openshift-network-features
    namespace: openshift-config-managed
    resource: configmaps
  - group: ""
    name: ovnkube-script-lib
    namespace: openshift-ovn-kubernetes
    resource: configmaps
  - group: ""
    name: ovnkube-config
    namespace: openshift-ovn-kubernetes
    resource: configmaps
  - group: flowcontrol.apiserver.k8s.io
    name: openshift-ovn-kubernetes
    resource: flowschemas
  - group: apps
    name: ovnkube-control-plane
    namespace: openshift-ovn-kubernetes
    resource: deployments
  - group: apps
    name: ovnkube-node
    namespace: openshift-ovn-kubernetes
    resource: daemonsets
  - group: machineconfiguration.openshift.io
    name: 80-ipsec-master-extensions
    resource: machineconfigs
  - group: machineconfiguration.openshift.io
    name: 80-ipsec-worker-extensions
    resource: machineconfigs
  - group: rbac.authorization.k8s.io
    name: prometheus-k8s
    namespace: openshift-ovn-kubernetes
    resource: roles
  - group: rbac.authorization.k8s.io
    name: prometheus-k8s
    namespace: openshift-ovn-kubernetes
    resource: rolebindings
  - group: ""
    name: ovn-kubernetes-node
    namespace: openshift-ovn-kubernetes
    resource: services
  - group: monitoring.coreos.com
    name: monitor-ovn-node
    namespace: openshift-ovn-kubernetes
    resource: servicemonitors
  - group: monitoring.coreos.com
    name: networking-rules
    namespace: openshift-ovn-kubernetes
    resource: prometheusrules
  - group: ""
    name: ovn-kubernetes-control-plane
    namespace: openshift-ovn-kubernetes
    resource: services
  - group: monitoring.coreos.com
    name: monitor-ovn-control-plane-metrics
    namespace: openshift-ovn-kubernetes
    resource: servicemonitors
  - group: monitoring.coreos.com
    name: master-rules
    namespace: openshift-ovn-kubernetes
    resource: prometheusrules
  - group: ""
    name: openshift-network-diagnostics
    resource: namespaces
  - group: networking.k8s.io
    name: default-deny
    namespace: openshift-network-diagnostics
    resource: networkpolicies
  - group: ""
    name: network-diagnostics
    namespace: openshift-network-diagnostics
    resource: serviceaccounts
  - group: rbac.authorization.k8s.io
    name: network-diagnostics
    namespace: openshift-network-diagnostics
    resource: roles
  - group: rbac.authorization.k8s.io
    name: network-diagnostics
    namespace: openshift-network-diagnostics
    resource: rolebindings
  - group: rbac.authorization.k8s.io
    name: network-diagnostics
    resource: clusterroles
  - group: rbac.authorization.k8s.io
    name: network-diagnostics
    resource: clusterrolebindings
  - group: rbac.authorization.k8s.io
    name: network-diagnostics
    namespace: kube-system
    resource: rolebindings
  - group: ""
    name: network-check-target
    namespace: openshift-network-diagnostics
    resource: serviceaccounts
  - group: apps
    name: network-check-source
    namespace: openshift-network-diagnostics
    resource: deployments
  - group: ""
    name: network-check-source
    namespace: openshift-network-diagnostics
    resource: services
  - group: monitoring.coreos.com
    name: network-check-source
    namespace: openshift-network-diagnostics
    resource: servicemonitors
  - group: rbac.authorization.k8s.io
    name: prometheus-k8s
    namespace: openshift-network-diagnostics
    resource: roles
  - group: rbac.authorization.k8s.io
    name: prometheus-k8s
    namespace: openshift-network-diagnostics
    resource: rolebindings
  - group: apps
    name: network-check-target
    namespace: openshift-network-diagnostics
    resource: daemonsets
  - group: ""
    name: network-check-target
    namespace: openshift-network-diagnostics
    resource: services
  - group: networking.k8s.io
    name: network-check-source
    namespace: openshift-network-diagnostics
    resource: networkpolicies
  - group: networking.k8s.io
    name: network-check-target
    namespace: openshift-network-diagnostics
    resource: networkpolicies
  - group: rbac.authorization.k8s.io
    name: openshift-network-public-role
    namespace: openshift-config-managed
    resource: roles
  - group: rbac.authorization.k8s.io
    name: openshift-network-public-role-binding
    namespace: openshift-config-managed
    resource: rolebindings
  - group: ""
    name: openshift-network-node-identity
    resource: namespaces
  - group: networking.k8s.io
    name: default-deny
    namespace: openshift-network-node-identity
    resource: networkpolicies
  - group: ""
    name: network-node-identity
    namespace: openshift-network-node-identity
    resource: serviceaccounts
  - group: rbac.authorization.k8s.io
    name: network-node-identity
    resource: clusterroles
  - group: rbac.authorization.k8s.io
    name: network-node-identity
    resource: clusterrolebindings
  - group: rbac.authorization.k8s.io
    name: network-node-identity-leases
    namespace: openshift-network-node-identity
    resource: roles
  - group: rbac.authorization.k8s.io
    name: network-node-identity-leases
    namespace: openshift-network-node-identity
    resource: rolebindings
  - group: rbac.authorization.k8s.io
    name: system:openshift:scc:hostnetwork-v2
    namespace: openshift-network-node-identity
    resource: rolebindings
  - group: ""
    name: ovnkube-identity-cm
    namespace: openshift-network-node-identity
    resource: configmaps
  - group: network.operator.openshift.io
    name: network-node-identity
    namespace: openshift-network-node-identity
    resource: operatorpkis
  - group: admissionregistration.k8s.io
    name: network-node-identity.openshift.io
    resource: validatingwebhookconfigurations
  - group: apps
    name: network-node-identity
    namespace: openshift-network-node-identity
    resource: daemonsets
  - group: monitoring.coreos.com
    name: openshift-network-operator-ipsec-rules
    namespace: openshift-network-operator
    resource: prometheusrules
  - group: admissionregistration.k8s.io
    name: servicecidrs.openshift.io
    resource: validatingadmissionpolicies
  - group: admissionregistration.k8s.io
    name: servicecidrs-binding
    resource: validatingadmissionpolicybindings
  - group: rbac.authorization.k8s.io
    name: openshift-iptables-alerter
    resource: clusterroles
  - group: ""
    name: iptables-alerter
    namespace: openshift-network-operator
    resource: serviceaccounts
  - group: rbac.authorization.k8s.io
    name: openshift-iptables-alerter
    resource: clusterrolebindings
  - group: ""
    name: iptables-alerter-script
    namespace: openshift-network-operator
    resource: configmaps
  - group: apps
    name: iptables-alerter
    namespace: openshift-network-operator
    resource: daemonsets
  - group: networking.k8s.io
    name: iptables-alerter
    namespace: openshift-network-operator
    resource: networkpolicies
  - group: ""
    name: openshift-network-console
    resource: namespaces
  - group: networking.k8s.io
    name: default-deny
    namespace: openshift-network-console
    resource: networkpolicies
  - group: ""
    name: networking-console-plugin
    namespace: openshift-network-console
    resource: serviceaccounts
  - group: ""
    name: networking-console-plugin
    namespace: openshift-network-console
    resource: configmaps
  - group: apps
    name: networking-console-plugin
    namespace: openshift-network-console
    resource: deployments
  - group: ""
    name: networking-console-plugin
    namespace: openshift-network-console
    resource: services
  - group: console.openshift.io
    name: networking-console-plugin
    resource: consoleplugins
  - group: networking.k8s.io
    name: networking-console-plugin
    namespace: openshift-network-console
    resource: networkpolicies
  - group: apps
    name: agent
    namespace: default
    resource: daemonsets
  - group: ""
    name: obsolete
    namespace: default
    resource: configmaps
  - group: ""
    name: openshift-network-operator
    resource: namespaces
  - group: operator.openshift.io
    name: cluster
    resource: networks
  - group: ""
    name: openshift-cloud-network-config-controller
    resource: namespaces
  versions:
  - name: operator
    version: 4.22.0
---
apiVersion: v1
data:
  applied: '{"managementState":"Managed","logLevel":"Normal","operatorLogLevel":"Normal","unsupportedConfigOverrides":null,"observedConfig":null,"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23}],"serviceNetwork":["172.30.0.0/16"],"defaultNetwork":{"type":"OVNKubernetes","ovnKubernetesConfig":{"mtu":8900,"genevePort":6081,"ipsecConfig":{"mode":"External"},"policyAuditConfig":{"rateLimit":20,"maxFileSize":50,"maxLogFiles":5,"destination":"null","syslogFacility":"local0"},"gatewayConfig":{"ipv4":{},"ipv6":{}},"egressIPConfig":{}}},"disableMultiNetwork":false,"useMultiNetworkPolicy":false,"deployKubeProxy":false,"disableNetworkDiagnostics":false}'
kind: ConfigMap
metadata:
  name: applied-cluster
  namespace: openshift-network-operator
---
apiVersion: v1
kind: ConfigMap
metadata:
  labels:
    networkoperator.openshift.io/applied-set: stand-alone
  name: obsolete
  namespace: default
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  annotations:
    deprecated.daemonset.template.generation: "2"
    release.openshift.io/version: 4.22.0
  labels:
    networkoperator.openshift.io/applied-set: stand-alone
    networkoperator.openshift.io/generates-operator-status: stand-alone
  name: agent
  namespace: default
spec:
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: agent
  template:
    metadata:
      labels:
        app: agent
    spec:
      containers:
      - image: example.test/agent:2
        imagePullPolicy: IfNotPresent
        name: agent
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
  updateStrategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
    type: RollingUpdate
status:
  currentNumberScheduled: 6
  desiredNumberScheduled: 6
  numberAvailable: 6
  numberMisscheduled: 0
  numberReady: 6
  observedGeneration: 2
---
apiVersion: v1
data:
  tls.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSURPakNDQWlLZ0F3SUJBZ0lVTnNjdnUzdDlJWWRYWG9KM3F3elJlV2ZxMy9Rd0RRWUpLb1pJaHZjTkFRRUwKQlFBd05URXpNREVHQTFVRUF3d3FiM0JsYm5Ob2FXWjBMVzkyYmkxcmRXSmxjbTVsZEdWelgyOTJiaTFqWVVBeApOemsyTVRJMk5EQXdNQjRYRFRJMk1USXdNVEV4TlRrMU9Wb1hEVE0yTVRFeU9ERXlNREF3TUZvd05URXpNREVHCkExVUVBd3dxYjNCbGJuTm9hV1owTFc5MmJpMXJkV0psY201bGRHVnpYMjkyYmkxallVQXhOemsyTVRJMk5EQXcKTUlJQklqQU5CZ2txaGtpRzl3MEJBUUVGQUFPQ0FROEFNSUlCQ2dLQ0FRRUF3OEZ4ZERIdStSYk1wcWNVcmVITwpYVkNkWEhaS2p6RHcxWVVaTmY3TmMxeEx6V0pLRC9YWHJnbFEzT2piVHRtNWNNYTBiSlJtb2JJVE8ra082K1lOCmlvM0ttNXU1Mm5MMmpoTWY4aVJZakxvTjZ0TUhEa1piTGdvZStGb091aGFwZkthTlFrS0lPb0FmSXZ1TEFrcG8KZ1FUcC9zSWpKS05PaFU1ZExRMGIzL0UvdXNhUXpYcFczNWhyK0lHRnJ3cG5yTEN6dFlwekVnVnZIMUVNOE1zcAo2ZjNPMVJKdEFuOGpNTS9wblpFQmo0M1A5N0J5STdkeVZyN0pIVUZtVmx6enFKOTF4U2VNNktPRWJOMWQ2dWF4CjBRWE9JeUluVzdJVllyQkk5RTl0QnhPK3kvUXA5djg2eXhiTlpZZCtUWnBPKzVuVVQyRlR1YU1Ib0E5ZVBWME4KZVFJREFRQUJvMEl3UURBT0JnTlZIUThCQWY4RUJBTUNBcVF3RHdZRFZSMFRBUUgvQkFVd0F3RUIvekFkQmdOVgpIUTRFRmdRVWZFckJRK3RybVBKVHVzU3VvVHF6WnlmNUw5OHdEUVlKS29aSWh2Y05BUUVMQlFBRGdnRUJBRzNVCkhCa1ZRbkViMndLa1pLSDhCOStIaklsb0EyOHVRckY5WGoyMkNSdHl3d0dkVVQ2cithODFzaDhoZEczWWhUUWkKTjJmNC9jWlVEdDNwTjR5cjJocnBCY3ZnNVE2cVpFdFlsMWhCSVg4WWlweHJGcmhsZGVrVHcrZDdrenhsYUJiVgpmYTd3L2NwUnI3dkwxUnkxV2JYZU1MV3RTSXEzOXZ3dDFiMkFtSk0xb1Zoa0pJMWFJaEhnUmE3RXpnd2ZESUk4CjBORlVoM3hsbXl5VGpHclp5VUUwa2lGSnQ4aEdEVVhvQVBEWmRhOVphMm9wZzh4MDFyZm02b0pleVhidXpJbWUKV2htOUE4UE5ORjZDNHNFd2JzQnFZeUlYVUJVc3l0dExEa1QweFdBdlZVMHVHTStENllyd2d4Ym9OZ0dFUUxnSgpadk9GTFZuRTRmZ1EyVTg1eTZJPQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
  tls.key: LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQpNSUlFb1FJQkFBS0NBUUVBdzhGeGRESHUrUmJNcHFjVXJlSE9YVkNkWEhaS2p6RHcxWVVaTmY3TmMxeEx6V0pLCkQvWFhyZ2xRM09qYlR0bTVjTWEwYkpSbW9iSVRPK2tPNitZTmlvM0ttNXU1Mm5MMmpoTWY4aVJZakxvTjZ0TUgKRGtaYkxnb2UrRm9PdWhhcGZLYU5Ra0tJT29BZkl2dUxBa3BvZ1FUcC9zSWpKS05PaFU1ZExRMGIzL0UvdXNhUQp6WHBXMzVocitJR0Zyd3BuckxDenRZcHpFZ1Z2SDFFTThNc3A2ZjNPMVJKdEFuOGpNTS9wblpFQmo0M1A5N0J5Ckk3ZHlWcjdKSFVGbVZsenpxSjkxeFNlTTZLT0ViTjFkNnVheDBRWE9JeUluVzdJVllyQkk5RTl0QnhPK3kvUXAKOXY4Nnl4Yk5aWWQrVFpwTys1blVUMkZUdWFNSG9BOWVQVjBOZVFJREFRQUJBb0lCQUFMN0lTVXAxWC9KanhoQwpseGdHeGtPNWhJdng2VFRCQkFuY1d3UHRlMmQwVWxzd1VmeG9PLzZVZWJ6RGR3TitZVXFNWEJjRE00VG0xMUFrClBtdnROdXVUT1RDaGNIVVpKeFFHeW9lL2NmSENxNCtWNHhlZWpxam0wbzNwb1N2SVNKQnpZTmRQZUErYi85MWkKZ3oxbnNLdTJUWEhwdHV0SjZWb3lWVXpvVkRKV3pWWVAwZllKNXZ5U045bVJ2cnlXbytJMS9MNms1eGU4NnJvTwpkcS9zNzQvNlNZNTJqYXFBUXFrSlU0c1lOa0hjYXpZWkJJcFdMaDMwS3NmRGJZVW9YRC9JRFREWkVtaUM4YjFhCjd6TmxOaWFJSFNOcndlR25UK2VwbElvaU9mTG42anhWdFJHQUtMZG53RURBbDU3ajR5YVRWYnRKSmpRUEdKdzgKMmpaY2dWa0NnWUVBNHdRVXJHRzhkcE0vTmprcE5TcmJnbE1xOEwyYnMrSjZYTzRXQVJrSS9jaDB1dG80VWRzOApOelV3Nko4VVBVbTRIVVdtL3grYnNhblAxNkdpZ2UrRUNEMTVIbFA1U3UzL3kyNzVHQUVvbElZOHExY3kzUS8xCkFncjdWbXJVQ2RCUXh0UmJ4RDJzNTFqaGZxQTBzUUZZcWpkaEE5TEIxN1YxMk81OFBnNWI4NE1DZ1lFQTNMK2gKKzRzU1F6RFpXOFFRN09kYmFIZFBwaE81K1A1S1Q0RjRheXB6ejQxUE9jQld2UC9HL0JFcjcvVE5lbURhQ2twWQp6Znk5d0tRam1MOUpabzlvTkw2eUpmWDhyMXhIMDVlZ2FUb3VsV2YxMnBSTVU2NXlTWGt2Z2tINWtoOHlnL1dPCnpZN3dTRVYwZjJFUkNmZTd1N3Zqa3NPMUtaOUtRTklJZmtUaFhsTUNnWUVBc0hCamdQY1Zlek5HVmVabldLTk8KcUNQcm8rQTZPNzB5VFRmZWNrdjY2UVA3ZFo1VlY0bUZhNE16MkJpTHFuYTVXa2JnWERrODBRQ2lRWDJteUVaWAozKytuU3lNSkJtdWorNERzcVBOOWpySW1SU1VvcXhmVDNScWI3YlpweHBiWnNTOHJnNEpMK0NMa1gzNDBkYjRPCkkzMlhNVm1FdnhxUjFXREZ2NVY1Y2ZFQ2dZQVA1N2JTR3ZrYjRqOG0vMytBc2tMQnlpYncvbWJkNitTS3lmZFYKTVYvYXlvRzAxWWpxWVR1REdmR2lmbTczckZiSmV3WGZBYURpYW5FdUprb3htNCtValZEa3IwNmZpL1NZNkVuawppdzZrTVROanBsL0JmOFk0U1FVRlM1K2h5YUdvSkY4L3JGYmZ2akZncEN2SUhoTm11V2p5UUN1amJoaTVodWlaCndIakVoUUovZEErcUdBRDdhOVZldFo5ZG9KaUlqclZwUGlSaldiS0wxQ3psOVF1cDFHcERka0hwZ0RadjFyYUwKdnBXQnFCRG1Gb1l0TGsrMFFlU0RTMURsWXU2ZVRqbldzYTBVSzgyaDkyRi9JbDlOSHBSYlVvK0ZLRkhDWG02TwpyVk5laGhnbWhMR25YczMwZXZidkxBcStna0hTenlid2lKNm4zdUhKMXNLZWJnWTFpZz09Ci0tLS0tRU5EIFJTQSBQUklWQVRFIEtFWS0tLS0tCg==
kind: Secret
metadata:
  annotations:
    auth.openshift.io/certificate-issuer: openshift-ovn-kubernetes_ovn-ca@1796126400
    auth.openshift.io/certificate-not-after: "2036-11-28T12:00:00Z"
    auth.openshift.io/certificate-not-before: "2026-12-01T11:59:59Z"
    certificates.openshift.io/refresh-period: 70080h0m0s
    openshift.io/owning-component: Networking / cluster-network-operator
  labels:
    auth.openshift.io/managed-certificate-type: signer
  name: ovn-ca
  namespace: openshift-ovn-kubernetes
type: kubernetes.io/tls
---
apiVersion: v1
data:
  tls.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSURRVENDQWltZ0F3SUJBZ0lVUlRJZXBxYWM5OE5XSkpHWGxueG9tRVppR1hrd0RRWUpLb1pJaHZjTkFRRUwKQlFBd05URXpNREVHQTFVRUF3d3FiM0JsYm5Ob2FXWjBMVzkyYmkxcmRXSmxjbTVsZEdWelgyOTJiaTFqWVVBeApOemsyTVRJMk5EQXdNQjRYRFRJMk1USXdNVEV4TlRrMU9Wb1hEVEkzTURZd01qQXdNREF3TUZvd0RqRU1NQW9HCkExVUVBeE1EYjNadU1JSUJJakFOQmdrcWhraUc5dzBCQVFFRkFBT0NBUThBTUlJQkNnS0NBUUVBd3JGUkxaNmwKWlVwdkFVTExxRnBpVGFKZUlwQ0p3c284eC9Wd05LY28wRVdwYnAya1lzeXBiemM4RUpmZVZUYmdBWWIxa1dwMgpKeE1UREV4SXlPb3U0cG9SYmZISWY5YzQyWHhNbUJQOCtNc2hqSm8veHBURVU4TXlRaXFkNEZoU2VEcU1PMmJTCjBjNG1sUDJnaHF1UWJrZDJ4Vk1TeWpCbHZ4THZyOTcwa0grR2lDN0IvdXp2bENqWU5FbHh2V2NrZWRFQ3QwaHkKOHVGekxkcmd5M1RKN2x0SSszK1loRHJBNnR3QVlGR1V3QjYvYzZ3UWc5bE0zb2U2ZmxtdWZGQk1HQnJBV05PLwpIa0hNY0dONGlXUk15WTV4aS9EY3pSNlZ6dU1iYmhMemhydzh1VTA5SWZodGFIb2YranRLSkphUE4xRG5vL0lvCno3TldIanVPaXkwLzdRSURBUUFCbzNBd2JqQU9CZ05WSFE4QkFmOEVCQU1DQmFBd0hRWURWUjBsQkJZd0ZBWUkKS3dZQkJRVUhBd0VHQ0NzR0FRVUZCd01DTUF3R0ExVWRFd0VCL3dRQ01BQXdId1lEVlIwakJCZ3dGb0FVZkVyQgpRK3RybVBKVHVzU3VvVHF6WnlmNUw5OHdEZ1lEVlIwUkJBY3dCWUlEYjNadU1BMEdDU3FHU0liM0RRRUJDd1VBCkE0SUJBUUNITUkrWlNSV2UvQVBqeFA2YVVBSk5aQ0NTTTVoK3ZPWVJFUld6dCtvaGswbk82MVNwY0dXdERuV28KRXZkaUl3U1p5R2RCaUg1S0plcFc4azQvT1V5bkZIM1hIWS9HY3hJQXd4UzBUTXM3TlBLZ1dHNXBuczA3NlFuaApzeGIvUFE4ZmN6L0tYK3J5cWxYYndiVy9TdHR2QVY1N29ZRnI1WHlsWWsyYjRmSUYrSnRBS2k0bStlb0Y4eGhvCk5EYVA1U1RMbXIvUTZMWnNleEJ3RW9OTHFpVDNxT3NtUERJajVMQVZ4Yk54OGVmRVdJRkpiSTJ5MTQ0ZkM0c2UKY0tqU2NEU1N4MDZBa2JOR2kxVFQycWF3b0JIZU1HeEVrY3FuUHMvRFNiQmtmUXpnd1dieFVKTkt2LytKeDFYQgpDbThsUDYwTHc2dHozbmJOSFhvNHdPUkhxZUNGCi0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0KLS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSURPakNDQWlLZ0F3SUJBZ0lVTnNjdnUzdDlJWWRYWG9KM3F3elJlV2ZxMy9Rd0RRWUpLb1pJaHZjTkFRRUwKQlFBd05URXpNREVHQTFVRUF3d3FiM0JsYm5Ob2FXWjBMVzkyYmkxcmRXSmxjbTVsZEdWelgyOTJiaTFqWVVBeApOemsyTVRJMk5EQXdNQjRYRFRJMk1USXdNVEV4TlRrMU9Wb1hEVE0yTVRFeU9ERXlNREF3TUZvd05URXpNREVHCkExVUVBd3dxYjNCbGJuTm9hV1owTFc5MmJpMXJkV0psY201bGRHVnpYMjkyYmkxallVQXhOemsyTVRJMk5EQXcKTUlJQklqQU5CZ2txaGtpRzl3MEJBUUVGQUFPQ0FROEFNSUlCQ2dLQ0FRRUF3OEZ4ZERIdStSYk1wcWNVcmVITwpYVkNkWEhaS2p6RHcxWVVaTmY3TmMxeEx6V0pLRC9YWHJnbFEzT2piVHRtNWNNYTBiSlJtb2JJVE8ra082K1lOCmlvM0ttNXU1Mm5MMmpoTWY4aVJZakxvTjZ0TUhEa1piTGdvZStGb091aGFwZkthTlFrS0lPb0FmSXZ1TEFrcG8KZ1FUcC9zSWpKS05PaFU1ZExRMGIzL0UvdXNhUXpYcFczNWhyK0lHRnJ3cG5yTEN6dFlwekVnVnZIMUVNOE1zcAo2ZjNPMVJKdEFuOGpNTS9wblpFQmo0M1A5N0J5STdkeVZyN0pIVUZtVmx6enFKOTF4U2VNNktPRWJOMWQ2dWF4CjBRWE9JeUluVzdJVllyQkk5RTl0QnhPK3kvUXA5djg2eXhiTlpZZCtUWnBPKzVuVVQyRlR1YU1Ib0E5ZVBWME4KZVFJREFRQUJvMEl3UURBT0JnTlZIUThCQWY4RUJBTUNBcVF3RHdZRFZSMFRBUUgvQkFVd0F3RUIvekFkQmdOVgpIUTRFRmdRVWZFckJRK3RybVBKVHVzU3VvVHF6WnlmNUw5OHdEUVlKS29aSWh2Y05BUUVMQlFBRGdnRUJBRzNVCkhCa1ZRbkViMndLa1pLSDhCOStIaklsb0EyOHVRckY5WGoyMkNSdHl3d0dkVVQ2cithODFzaDhoZEczWWhUUWkKTjJmNC9jWlVEdDNwTjR5cjJocnBCY3ZnNVE2cVpFdFlsMWhCSVg4WWlweHJGcmhsZGVrVHcrZDdrenhsYUJiVgpmYTd3L2NwUnI3dkwxUnkxV2JYZU1MV3RTSXEzOXZ3dDFiMkFtSk0xb1Zoa0pJMWFJaEhnUmE3RXpnd2ZESUk4CjBORlVoM3hsbXl5VGpHclp5VUUwa2lGSnQ4aEdEVVhvQVBEWmRhOVphMm9wZzh4MDFyZm02b0pleVhidXpJbWUKV2htOUE4UE5ORjZDNHNFd2JzQnFZeUlYVUJVc3l0dExEa1QweFdBdlZVMHVHTStENllyd2d4Ym9OZ0dFUUxnSgpadk9GTFZuRTRmZ1EyVTg1eTZJPQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
  tls.key: LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQpNSUlFb3dJQkFBS0NBUUVBd3JGUkxaNmxaVXB2QVVMTHFGcGlUYUplSXBDSndzbzh4L1Z3TktjbzBFV3BicDJrCllzeXBiemM4RUpmZVZUYmdBWWIxa1dwMkp4TVRERXhJeU9vdTRwb1JiZkhJZjljNDJYeE1tQlA4K01zaGpKby8KeHBURVU4TXlRaXFkNEZoU2VEcU1PMmJTMGM0bWxQMmdocXVRYmtkMnhWTVN5akJsdnhMdnI5NzBrSCtHaUM3QgovdXp2bENqWU5FbHh2V2NrZWRFQ3QwaHk4dUZ6TGRyZ3kzVEo3bHRJKzMrWWhEckE2dHdBWUZHVXdCNi9jNndRCmc5bE0zb2U2ZmxtdWZGQk1HQnJBV05PL0hrSE1jR040aVdSTXlZNXhpL0RjelI2Vnp1TWJiaEx6aHJ3OHVVMDkKSWZodGFIb2YranRLSkphUE4xRG5vL0lvejdOV0hqdU9peTAvN1FJREFRQUJBb0lCQURkdjBBS2lhc3dGdnNmbwpJaDlrNVJyZ0FkZnJ1aDVLQWJhYUw0SCttd042NG56SnpIWUplckZkVS9BUm5sQTdXTnQyZDFRWnNWejg5RzZMCkJpcVhiQlEvOUhpTzRSMXR4aFUvYkh2ZExTb1doUTRKR2VITW1INlZWU2s4QTBwUE8rUmFIM1lHbUQ3L2FVTUIKV1FVZnN2ZUR4OUQyRDZLYzEwdnA4Mi9ybDAzUlV2RjRXQ2NYM2tOdEMzYVpGR0NML3orcDAvRWpITkJ3dDZCNApSSEU2ZkdUUUJpTjBES0hsUjNPWm00R29tT3dBOTFwY3B3RjdxQTV2Z2wzRDh0TnpPMmtqNXFBTDd3L3Jpa3pXCkQvMitXL1QwOGdLMU9XTGNURm1sdFQrZUlxNnhkOWpvR01US2pDTTZmQUQxbkNYYlZEcW5sa2dSbWxMQkhOeVgKTkhhR0N5MENnWUVBNG1iMU5WTTg1R3VKOVhXR0JwNmJWdlF6WndDaUZRbFZFb1E4Y1BsWEdSSyt6aGhXc3dLZwpEblVldjVHUVJvWTZtN3FsbHo0YUhWMlZZN2tQK3FiNG9oSnpYTlA2SXlhTUxWSkwrQzEvR1hRNnI2aEVTeU52CkN1b1lQNml3YnhKdmwvd0F6dmhvRGZqaTg0K3Y1QjM3VXZyVXFoclRwYlNrdk9HcGpacUEwYnNDZ1lFQTNDVWgKY0FqRVhwT1h4L1U3Vy9QcnVueENOU2VpWUIwR3drdFIyUS9abVA5VUQ1M0Jhc1Nld01VWmhhRWp5OHZzOUtMegp4VHJLV0ZDWVZienQxZXNTV01NNWorS1lJU3ovVStob0VuMlZRT1dDYWc0TUUxZVpUVk40MmR3Vlp1RXh3dnZGCjdPVWF3L2ZBVnVIbWZOSElwK21nM3BoT25nczRUdFR3czQ3ZUpuY0NnWUFYMytHVnlQeFAzaU5ETml4M0FEekQKVTZja0FvWVZEOUhmelFBT3JjeUlnVmlMcFRkblV5eUx1Y0FQVll0UVZKRlRvTUFiamRuMUpNdy9JdUhUZmM0VQpVVHZIR3pkeWczc2V3R0h3ZnVPN1RHMXYzcCt0Q01TSjh4dXhndGx3TFJLRmhYYVVYTStrUVkyMVAzNjk0SWVEClBaNDFmZlM1c2EzNW1SWm5MMWJNUndLQmdRRFk4MWF5bkZFNWkyYUhUcXdEQUsyTkNLd095bEtCT2RuUlhIejYKMTEzd0k2QnFDMlB6bm5WOU1FRG9xbGNtbm4rVXo0cEJFcUVheThKMHJFNFBCU3o5Z05lWGJ3M1JsQkRFVmtOSwpCYTB6V1h0ZW5SMVZhbnpQOGJVbHJua0EvR2tYNlJ1elRFMUdWMENiM3VCUW5rV0xCUGplcFdiRTVmWEY2cUNUCnMvWkdIUUtCZ0hPQmwzWkJqaFlOd0RONGt5NmRSdGtudXdrci9UUytsQU9NZmMzcUNJSWRXK2k2ZjBhUURPSlUKSUoxUnMvVGp2ZWFyOEVwN2xLKzZyVUdhR2VIbmwvbjVXQmk5OWFYNkFXYWpOREhTUWk5Qzg1cXR6UTVONVh5Vgp4OThMZTUwSzFubnQ4Z1BsWHo3SkRETmlzMXVITzE2ZjZLd3RxM0x3L2NLbCtETHJ2Sm5TCi0tLS0tRU5EIFJTQSBQUklWQVRFIEtFWS0tLS0tCg==
kind: Secret
metadata:
  annotations:
    auth.openshift.io/certificate-hostnames: ovn
    auth.openshift.io/certificate-issuer: openshift-ovn-kubernetes_ovn-ca@1796126400
    auth.openshift.io/certificate-not-after: "2027-06-02T00:00:00Z"
    auth.openshift.io/certificate-not-before: "2026-12-01T11:59:59Z"
    certificates.openshift.io/refresh-period: 2190h0m0s
    openshift.io/owning-component: Networking / cluster-network-operator
  labels:
    auth.openshift.io/managed-certificate-type: target
  name: ovn-cert
  namespace: openshift-ovn-kubernetes
type: kubernetes.io/tls
---
apiVersion: v1
data:
  ca-bundle.crt: |
    -----BEGIN CERTIFICATE-----
    MIIDOjCCAiKgAwIBAgIUNscvu3t9IYdXXoJ3qwzReWfq3/QwDQYJKoZIhvcNAQEL
    BQAwNTEzMDEGA1UEAwwqb3BlbnNoaWZ0LW92bi1rdWJlcm5ldGVzX292bi1jYUAx
    Nzk2MTI2NDAwMB4XDTI2MTIwMTExNTk1OVoXDTM2MTEyODEyMDAwMFowNTEzMDEG
    A1UEAwwqb3BlbnNoaWZ0LW92bi1rdWJlcm5ldGVzX292bi1jYUAxNzk2MTI2NDAw
    MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEAw8FxdDHu+RbMpqcUreHO
    XVCdXHZKjzDw1YUZNf7Nc1xLzWJKD/XXrglQ3OjbTtm5cMa0bJRmobITO+kO6+YN
    io3Km5u52nL2jhMf8iRYjLoN6tMHDkZbLgoe+FoOuhapfKaNQkKIOoAfIvuLAkpo
    gQTp/sIjJKNOhU5dLQ0b3/E/usaQzXpW35hr+IGFrwpnrLCztYpzEgVvH1EM8Msp
    6f3O1RJtAn8jMM/pnZEBj43P97ByI7dyVr7JHUFmVlzzqJ91xSeM6KOEbN1d6uax
    0QXOIyInW7IVYrBI9E9tBxO+y/Qp9v86yxbNZYd+TZpO+5nUT2FTuaMHoA9ePV0N
    eQIDAQABo0IwQDAOBgNVHQ8BAf8EBAMCAqQwDwYDVR0TAQH/BAUwAwEB/zAdBgNV
    HQ4EFgQUfErBQ+trmPJTusSuoTqzZyf5L98wDQYJKoZIhvcNAQELBQADggEBAG3U
    HBkVQnEb2wKkZKH8B9+HjIloA28uQrF9Xj22CRtywwGdUT6r+a81sh8hdG3YhTQi
    N2f4/cZUDt3pN4yr2hrpBcvg5Q6qZEtYl1hBIX8YipxrFrhldekTw+d7kzxlaBbV
    fa7w/cpRr7vL1Ry1WbXeMLWtSIq39vwt1b2AmJM1oVhkJI1aIhHgRa7EzgwfDII8
    0NFUh3xlmyyTjGrZyUE0kiFJt8hGDUXoAPDZda9Za2opg8x01rfm6oJeyXbuzIme
    Whm9A8PNNF6C4sEwbsBqYyIXUBUsyttLDkT0xWAvVU0uGM+D6YrwgxboNgGEQLgJ
    ZvOFLVnE4fgQ2U85y6I=
    -----END CERTIFICATE-----
kind: ConfigMap
metadata:
  annotations:
    openshift.io/owning-component: Networking / cluster-network-operator
  labels:
    auth.openshift.io/managed-certificate-type: ca-bundle
  name: ovn-ca
  namespace: openshift-ovn-kubernetes
