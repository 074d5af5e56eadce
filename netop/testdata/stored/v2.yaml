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
    message: DaemonSet "/default/agent" is waiting for its controller to see the new
      spec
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
    message: DaemonSet "/default/agent" is waiting for its controller to see the new
      spec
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
  - group: ""
    name: network-applied-cluster
    namespace: openshift-config-managed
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
  notes: '{"sum":"9c7568040852b73b28724a218786cee2","source":"d913e14f-6117-4b83-85e4-d2285d8992ef","defaultMasquerade":"169.254.0.0/17,fd69::/112","platform":"None"}'
kind: ConfigMap
metadata:
  name: applied-cluster
  namespace: openshift-network-operator
---
apiVersion: v1
data:
  applied: '{"managementState":"Managed","logLevel":"Normal","operatorLogLevel":"Normal","unsupportedConfigOverrides":null,"observedConfig":null,"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23}],"serviceNetwork":["172.30.0.0/16"],"defaultNetwork":{"type":"OVNKubernetes","ovnKubernetesConfig":{"mtu":8900,"genevePort":6081,"ipsecConfig":{"mode":"External"},"policyAuditConfig":{"rateLimit":20,"maxFileSize":50,"maxLogFiles":5,"destination":"null","syslogFacility":"local0"},"gatewayConfig":{"ipv4":{},"ipv6":{}},"egressIPConfig":{}}},"disableMultiNetwork":false,"useMultiNetworkPolicy":false,"deployKubeProxy":false,"disableNetworkDiagnostics":false}'
  notes: '{"sum":"9c7568040852b73b28724a218786cee2","source":"d913e14f-6117-4b83-85e4-d2285d8992ef","defaultMasquerade":"169.254.0.0/17,fd69::/112","platform":"None"}'
kind: ConfigMap
metadata:
  name: network-applied-cluster
  namespace: openshift-config-managed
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
  tls.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSURPakNDQWlLZ0F3SUJBZ0lVUldiSXJDdnF4VjQwaWVQSUdKSmwydDZxRE9Zd0RRWUpLb1pJaHZjTkFRRUwKQlFBd05URXpNREVHQTFVRUF3d3FiM0JsYm5Ob2FXWjBMVzkyYmkxcmRXSmxjbTVsZEdWelgyOTJiaTFqWVVBeApOemsyTVRJMk5EQXdNQjRYRFRJMk1USXdNVEV4TlRrMU9Wb1hEVE0yTVRFeU9ERXlNREF3TUZvd05URXpNREVHCkExVUVBd3dxYjNCbGJuTm9hV1owTFc5MmJpMXJkV0psY201bGRHVnpYMjkyYmkxallVQXhOemsyTVRJMk5EQXcKTUlJQklqQU5CZ2txaGtpRzl3MEJBUUVGQUFPQ0FROEFNSUlCQ2dLQ0FRRUExajlHdGFyaXNvbVNBVjgzVUhNTAp5SDlRZnVIZnZ0YjVoYlFPaXF5MGI3Q3BYWGVNTTFtbWF0RzZjMVAzbWh1RVc1UDZNOC9IUlBYOGkrNHVodU5pCnhmSHFnZ1duallPQzVqbTdOWFZHVjd0Y2gzTVFOVS9qZE1DU0N5cElibE9ER3hSZ2gxKzFuZHc3OFVFQVlCem4KNEJkWHRtbzlNQlVmT2xRZEJ2cXQ1WmZJSm5BbG5mb3A5N2R3ejdZRjV6aWdXUnZzV3AwY3F1YUNTQnRlekx1dgowby94THdNL3VFckM2eUw5TmJFdzJTbWNFMGwyS2VLRWNGT1Vja2FxczdkT3ppODFMVDZPdlJHQXM5VmU5QURBCi9GeERuNVdWTnFyR05qZHZHK09xa1dsWlByT3hrQkVrV1NKNkE3UU5OU1lZbC9iaEhpUGNpbVk2NVNzcEUrQWgKM1FJREFRQUJvMEl3UURBT0JnTlZIUThCQWY4RUJBTUNBcVF3RHdZRFZSMFRBUUgvQkFVd0F3RUIvekFkQmdOVgpIUTRFRmdRVVRuL0VnY2daL0dHMk5aN1poTzdYME50NnljRXdEUVlKS29aSWh2Y05BUUVMQlFBRGdnRUJBTUJ6CnRRakNEeFRnUUpMQUxDdVNjMUlqbmtnQVA2YWc5ZGZNQWFlQ0xMT2tWOXZwcml6ZHdGNng3bGRiRmcwdjVXcW8KbGNhOEIwM0ZvVTBuOC9ySnltSHVqN0lhQVZnVXZpRHlOOXhKMnVLdDZoZ2xIVzZ1dGxlL1ZqbFp6NXZOZWxPTQpiQTlOMGZKNUd4V3g3eFA1eTVUM09UaC92ZGpocDlBRUkvNUpzbDJFS1ZnaEpKM0ZlWHkzanNBQmRGbVJTN01qCkUyZjB2R2ZHL3VQYXZjK0d2QmUxTjUxcVZWQUVrTVRud0Z1bzhHZ1JFZytINlk1aHZCdTdmQ2duTnhBc2NMeCsKY24zWFlyTFFaV29xTVdXMzdGaHZ6bnpYRVNvM1dyaUFMUHYwcVV3MG1xYWRsSjdxbjRiMklDeG1sWjBMYytOTwpzTUlUczVIMU9KYkFNR1RhWEtrPQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
  tls.key: LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQpNSUlFcFFJQkFBS0NBUUVBMWo5R3Rhcmlzb21TQVY4M1VITUx5SDlRZnVIZnZ0YjVoYlFPaXF5MGI3Q3BYWGVNCk0xbW1hdEc2YzFQM21odUVXNVA2TTgvSFJQWDhpKzR1aHVOaXhmSHFnZ1duallPQzVqbTdOWFZHVjd0Y2gzTVEKTlUvamRNQ1NDeXBJYmxPREd4UmdoMSsxbmR3NzhVRUFZQnpuNEJkWHRtbzlNQlVmT2xRZEJ2cXQ1WmZJSm5BbApuZm9wOTdkd3o3WUY1emlnV1J2c1dwMGNxdWFDU0J0ZXpMdXYwby94THdNL3VFckM2eUw5TmJFdzJTbWNFMGwyCktlS0VjRk9VY2thcXM3ZE96aTgxTFQ2T3ZSR0FzOVZlOUFEQS9GeERuNVdWTnFyR05qZHZHK09xa1dsWlByT3gKa0JFa1dTSjZBN1FOTlNZWWwvYmhIaVBjaW1ZNjVTc3BFK0FoM1FJREFRQUJBb0lCQUFtY3FxTTFZTGpTVjdqVQppUUtFdXROYXRPV1FaQzJuYnVmcStWa0s0UWgreEVaemVkaUc3ZUt1ZUo4NmRlb1YwSFVjV1RZUVhSZ1FzaTBqCitUWG5oek9xeEJManhvM2doOU9rNU91RDBLMVlkRkVHWGtTS0NrSWZicDN1SG5SR3JtUGRZT3hKNUxmSm5PM1kKdFBmYTdDTS9ZTm5ILytsRGxWUlVXRDRMS3BpWmh1ZFF1Y1FNSTN2Uk5jQWVTdnF2Q0NPVFlXZjRTaWNjS1pwbQpCYkpLR0RScnFpaEZaK0FHdS9PQ2w5Kzl3V3lPNHp2cXNIVnJyMFkzdFBLK1ZnU0hDU2dQRm4zREtqUjRGaDFKCnNYb3dPOUNDRXFkbzlla0VIeWtoVHJRUFFUOEtuS0tBcStVYUVKTzliL254UnF1eDBlajhzSGtkQlRSVFNQR1IKQW5zR2Vta0NnWUVBNk94TFdaSUlRWEk5ZTFRR3ZkSUFHZ1lTbEV3MEFZVGE5MnIrQVA4TlhIVExFWE9CcGl1MQpndEs4bXV6TThISkJ4T04way9TSng3alBUWkZWV3pnamkyVE04N2R4YUxJMkpOQWZnaWwrdUh6SEVNeWpmZkN1Ckw2N3FHaVpyMTVCZUNJaEV6UC9LaHZEMlBMTTVJbkJqU0pOME5XOVYrcElFUXEvbE5NVG82TFVDZ1lFQTYzbE0KeHBUSG5OSHl3bEwvcUhmMFRSRnpoamNOMDdKZXpjcWZyU05sTUlRbnhwanB5UGFaaitvMDhKRTd2V3pkUjZ4WQpQRlhhbE00Um5jeE4vaWJnc1hJYzRWOWVMeHVHMUxwdmQ1WGhDNWNKRjhxRERWUDFUVzl0Tm9wVjBjMkl6c0VvCnltdG9BdXc3SnhuU3g2N1hzeHMwWVBQZS9FekFnRm5ZZkJaSjFZa0NnWUVBbVY1bDZ3K21FZm40RThuck9uZ1oKaXdrdW1LbG9vUXRxNXZselVSS2dLSjNhekozaTQ1anFScjhlWTJERFBSdnV4SWNFenh0NDBhS1dGYnc1bVB2cApJN0wyNVErSVJHajhEOWRldCtVOHhKdWN0Q29iQ1NVK2ZMVk8vbk1JRllQQTl4dExPalMvbFlUNmpsTndyb1dVClNraVZmMDNWTGsyUk1wd0JiM0tzN2ZVQ2dZRUFsN0ZGMTJ2REIvQnNUZWxBRDF4dlFqS3ExRnlsQ0txUXprdm8KLzVXY3UxdDNjRVhUM1lXWE9aSHNWc21JemFmVENUZ3FnM3ZmV3h0QldBRmtnUVMwblR0aEJZTDFYcTJCOTRxLwpBaS9Ja1RuVVBzSlVHSUxzdE56Q1kyOU1oK0s3Yms0YkpBTjdOdDdONEl1UE1Ob2UxS0FDNXk1VGlQODh4N0taCmRwNjVJOWtDZ1lFQXhsQmNvL0NoelU3YWZMTXVnRXN3L1Z6bkYxWXl5RXJCMGhBSUNLVkY2RW1TY1dPcEVWU3MKMzdTbEZjSEp5MUE5TXYxUjkyV0ZWZC9wTVU0dEVLSWxGaWhQd0RaWVRMN3VBRmJUcDVScUdybllxYUVIdFJQMApqRDU4NEwxbnRXWk8zVkxDeFJnQnhPcUxUVENFUklxelhBc2ZIeHBzQTZsQmcrYlpHUWxaWW5ZPQotLS0tLUVORCBSU0EgUFJJVkFURSBLRVktLS0tLQo=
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
  tls.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSURRVENDQWltZ0F3SUJBZ0lVVkhyYkFYakxpQ2dFemZ5eDlETmtIRjMvdDJvd0RRWUpLb1pJaHZjTkFRRUwKQlFBd05URXpNREVHQTFVRUF3d3FiM0JsYm5Ob2FXWjBMVzkyYmkxcmRXSmxjbTVsZEdWelgyOTJiaTFqWVVBeApOemsyTVRJMk5EQXdNQjRYRFRJMk1USXdNVEV4TlRrMU9Wb1hEVEkzTURZd01qQXdNREF3TUZvd0RqRU1NQW9HCkExVUVBeE1EYjNadU1JSUJJakFOQmdrcWhraUc5dzBCQVFFRkFBT0NBUThBTUlJQkNnS0NBUUVBM210cVRhZ0oKSzVEV21YeFFoQndGVWlZMy9aTDVLK2luQ1VPbFVrRTFmZWg1RzRlZVB0VEgyeHpVRlBJQXV2S1ZWWEdCLyt3MAoxQnYvQUQraVMxY0ZNTW1KY243anQrQWkwbXVCa1NDYnJMdmpyeFhHZ0RkS0R1eHp2c0ZpaThTOVZURGxKdmZ3ClNvKytzQUxCakt0K0RETFJTOXZ4Vm5YdFhYc2MxWFBtVkJCTFI2WCt1b2o5eWh6R09OMllUMkdtKzl6UHk0ZjUKdVEwTmJIMC9SVUNycjUyQm1GTWNoUnJBUjZlVHI4cnd5ckxSK1Z1Y1JPU2lHVlBwclBhZVA4WE4yRFpDWkIxTwp2SXExT3VhMVJiYXlBQ1pUZTFEWXlsN2N5WkZncFdtbGxQK3VTcGEwOHo4RUozQ0VvS3ZabzAxV0g0dml1dnU4ClN3MG1uQkN6WFhYVHBRSURBUUFCbzNBd2JqQU9CZ05WSFE4QkFmOEVCQU1DQmFBd0hRWURWUjBsQkJZd0ZBWUkKS3dZQkJRVUhBd0VHQ0NzR0FRVUZCd01DTUF3R0ExVWRFd0VCL3dRQ01BQXdId1lEVlIwakJCZ3dGb0FVVG4vRQpnY2daL0dHMk5aN1poTzdYME50NnljRXdEZ1lEVlIwUkJBY3dCWUlEYjNadU1BMEdDU3FHU0liM0RRRUJDd1VBCkE0SUJBUUF2a3A3WHBSYjFxUUVOMnZzVU1ya1NXMEVnKzlkS1RBUWt3cGpKTi9ZWEdxQmdVYXJiRm5rdkFkalAKWjl2TE9hall5YUpxUVQwSUIydUVGSktrZ0tuUGRqZnNuSHVtb0tONzZmbzR2aUxJcG1YbWR0dGdUQ3JZYzRYcQpWalF4K3kyM3VzSkovMDlNOU13d1BSUFNuZUl0dzJReG5acUZSZ0szcTVFZXF6NWdxS2NPV2dyTWNndmFGWCtYCjk2OUw2UitmdFlaZ0tWQjJqRlI4QmgwRVZMMEtrTzJOUGt3eUIxV3QxdUM5NUtCNndmaVV3MGZYaEYyaGhrT1gKZ2lIVTZyallmSGFtLzZSM3M4cGp0azlrTkpEakdWc0xzTnlGakxzbjI5Qkl4QWJmdkJvKzlYZkp6b2FQdUkzeQowNncwLzlsMVVpYlhvMStPWldjamdVUm8zNGczCi0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0KLS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSURPakNDQWlLZ0F3SUJBZ0lVUldiSXJDdnF4VjQwaWVQSUdKSmwydDZxRE9Zd0RRWUpLb1pJaHZjTkFRRUwKQlFBd05URXpNREVHQTFVRUF3d3FiM0JsYm5Ob2FXWjBMVzkyYmkxcmRXSmxjbTVsZEdWelgyOTJiaTFqWVVBeApOemsyTVRJMk5EQXdNQjRYRFRJMk1USXdNVEV4TlRrMU9Wb1hEVE0yTVRFeU9ERXlNREF3TUZvd05URXpNREVHCkExVUVBd3dxYjNCbGJuTm9hV1owTFc5MmJpMXJkV0psY201bGRHVnpYMjkyYmkxallVQXhOemsyTVRJMk5EQXcKTUlJQklqQU5CZ2txaGtpRzl3MEJBUUVGQUFPQ0FROEFNSUlCQ2dLQ0FRRUExajlHdGFyaXNvbVNBVjgzVUhNTAp5SDlRZnVIZnZ0YjVoYlFPaXF5MGI3Q3BYWGVNTTFtbWF0RzZjMVAzbWh1RVc1UDZNOC9IUlBYOGkrNHVodU5pCnhmSHFnZ1duallPQzVqbTdOWFZHVjd0Y2gzTVFOVS9qZE1DU0N5cElibE9ER3hSZ2gxKzFuZHc3OFVFQVlCem4KNEJkWHRtbzlNQlVmT2xRZEJ2cXQ1WmZJSm5BbG5mb3A5N2R3ejdZRjV6aWdXUnZzV3AwY3F1YUNTQnRlekx1dgowby94THdNL3VFckM2eUw5TmJFdzJTbWNFMGwyS2VLRWNGT1Vja2FxczdkT3ppODFMVDZPdlJHQXM5VmU5QURBCi9GeERuNVdWTnFyR05qZHZHK09xa1dsWlByT3hrQkVrV1NKNkE3UU5OU1lZbC9iaEhpUGNpbVk2NVNzcEUrQWgKM1FJREFRQUJvMEl3UURBT0JnTlZIUThCQWY4RUJBTUNBcVF3RHdZRFZSMFRBUUgvQkFVd0F3RUIvekFkQmdOVgpIUTRFRmdRVVRuL0VnY2daL0dHMk5aN1poTzdYME50NnljRXdEUVlKS29aSWh2Y05BUUVMQlFBRGdnRUJBTUJ6CnRRakNEeFRnUUpMQUxDdVNjMUlqbmtnQVA2YWc5ZGZNQWFlQ0xMT2tWOXZwcml6ZHdGNng3bGRiRmcwdjVXcW8KbGNhOEIwM0ZvVTBuOC9ySnltSHVqN0lhQVZnVXZpRHlOOXhKMnVLdDZoZ2xIVzZ1dGxlL1ZqbFp6NXZOZWxPTQpiQTlOMGZKNUd4V3g3eFA1eTVUM09UaC92ZGpocDlBRUkvNUpzbDJFS1ZnaEpKM0ZlWHkzanNBQmRGbVJTN01qCkUyZjB2R2ZHL3VQYXZjK0d2QmUxTjUxcVZWQUVrTVRud0Z1bzhHZ1JFZytINlk1aHZCdTdmQ2duTnhBc2NMeCsKY24zWFlyTFFaV29xTVdXMzdGaHZ6bnpYRVNvM1dyaUFMUHYwcVV3MG1xYWRsSjdxbjRiMklDeG1sWjBMYytOTwpzTUlUczVIMU9KYkFNR1RhWEtrPQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
  tls.key: LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQpNSUlFb3dJQkFBS0NBUUVBM210cVRhZ0pLNURXbVh4UWhCd0ZVaVkzL1pMNUsraW5DVU9sVWtFMWZlaDVHNGVlClB0VEgyeHpVRlBJQXV2S1ZWWEdCLyt3MDFCdi9BRCtpUzFjRk1NbUpjbjdqdCtBaTBtdUJrU0Nickx2anJ4WEcKZ0RkS0R1eHp2c0ZpaThTOVZURGxKdmZ3U28rK3NBTEJqS3QrRERMUlM5dnhWblh0WFhzYzFYUG1WQkJMUjZYKwp1b2o5eWh6R09OMllUMkdtKzl6UHk0ZjV1UTBOYkgwL1JVQ3JyNTJCbUZNY2hSckFSNmVUcjhyd3lyTFIrVnVjClJPU2lHVlBwclBhZVA4WE4yRFpDWkIxT3ZJcTFPdWExUmJheUFDWlRlMURZeWw3Y3laRmdwV21sbFArdVNwYTAKOHo4RUozQ0VvS3ZabzAxV0g0dml1dnU4U3cwbW5CQ3pYWFhUcFFJREFRQUJBb0lCQUI0cks3YkUwc1JFclJjUgozdlNodmJHd01CVmJyaU0xTjJoR1NLZW80MUhrdFNpZ0hlZ2YxeUZIL214VGpFM1BRYVRlbnp6UXZvbXNFbmFTCkt3MVZERnN3WmFMN2NIVXNiYmRrNWFUWWEyL2o1d292UmZGMk9SRmZ6b05TbW05TmpFWXJPbFNDejVFTmdRRkIKYzhkYUs0cTBDZUk1bEdQMGlFY1BGVHQ1VzdDTnZ5eHNNektNT3JyamZEdDdzNU1jcEdCbjhZM1Vzd2dMSGRtTQpLR1NLaWMzL1hENWF5TW1YYzUvRHVjSHMwSHc4OFNrbTZVcTh2aW5MSnlaVjMrd2w3MElPZXh3eG1nYlU2SGZHCi9tQmgySGE4TkQ0QysrRGdSQ1ovaDdZVGVUMUQ2UjVTMmxJR1FUcTZpd3JpWUZkbUtLNi8wUWZBUkQ0amQrencKa1pnS2piRUNnWUVBN1hXUGFQODhBUVp3RnIrUS9yZzV3Yi9oMmpZdHQ3Und6cWE2ZDlhc3RYczRHMld5WEs2MQpBUmsxaHBwM3lpcEFOaHViT043RG1VL0cvU1lIV21kQXl1cmRiZzZjMytja3dkT3NmSlJSS1VHQ1hKdEZXZS9ZCjdkSGRmbzNBcTlpaGhsbDlvNWp4SW82OFY5N3NOVUpsc0YxekJGWnhwSUxGTlBuSXpkcmFFTnNDZ1lFQTc4azgKZnFidGlBVnMwUHlWaTRoVDgra2JxQXVEN3ZFSzBNZ0J4ZFptRmRSS1lSUnZ4ekwzNUs0MjgzWnZzQ05ydTlSMQpCTzQ2NDRHcmRpNERlV1FvaHc0Z2xMOGRRM2c4bmNGNmVla3V3UTdWdUNWTWhwMHlnTmJPQWMwbklnaFRFUzhtCmFXbWxtcHZJUHBJaDdOS3U1STBodnJvTmtXOWNBVW5melp2b2xYOENnWUJEdXVWMTJGOUFGNXIvRWhNRVpIMnMKNHRORHozSkkxTUhjWDdnT0dJQlluMVhJa3NCR0tWcmRmbGhERldvWGt1ZVB4MTRGNFp3KzdYOWZrMnBEZ2ZIOApMdk9Md2NWREpBWGE5MHBhbWw5ditneDU1NXZuWkQ4bXpsWjBFM0NpVTM3MitDMmE3VFBTWEk0aUxpYUhwbkdrCjFYTEtDUElQTDNHYWc2aWY5czErUXdLQmdBRmhIZmo0aXR0Q2RMckxDUzB4VHBKVG4vWWFndHJJQmpEblJhTlcKdFdXZ3dBREk5ayttQ21rRlc0bVEvOWw2aXE4YzdNTm5mMjA1bkx2a1RkN1A1YS9KTkFUSENLc1BzUUdUVUZvTgpMbGlyOWl6R0FpZXdGYzlKN1F0em02c0ZjenpoRVk1L3JoVXltamRKN2VvSDJEdTJXQ0JadjZRN2lNTDFJdFZ5CjlTYVBBb0dCQU9ZZmpuRFEvM1VtT3BoUlVYcFR4VHg3SzNGYUk4ZjJpU1grZnBJRzlkbFYySE1zNjZkU0RvS3YKRFlaU2JieUtsNXVmaE8xUkVnU2lqa1BiMTdmVWI5TW1yODRiT3IvRVZDNHI1Z1hIazNyZ2x6SDJMcTU2T2xVegpEOEdQTTV0NFA2THFwV1hzWWg3bHRyUEhySmpydDhFejdNQU43Z21ROUJkQkhRdWJrZDU2Ci0tLS0tRU5EIFJTQSBQUklWQVRFIEtFWS0tLS0tCg==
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
    MIIDOjCCAiKgAwIBAgIURWbIrCvqxV40iePIGJJl2t6qDOYwDQYJKoZIhvcNAQEL
    BQAwNTEzMDEGA1UEAwwqb3BlbnNoaWZ0LW92bi1rdWJlcm5ldGVzX292bi1jYUAx
    Nzk2MTI2NDAwMB4XDTI2MTIwMTExNTk1OVoXDTM2MTEyODEyMDAwMFowNTEzMDEG
    A1UEAwwqb3BlbnNoaWZ0LW92bi1rdWJlcm5ldGVzX292bi1jYUAxNzk2MTI2NDAw
    MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEA1j9GtarisomSAV83UHML
    yH9QfuHfvtb5hbQOiqy0b7CpXXeMM1mmatG6c1P3mhuEW5P6M8/HRPX8i+4uhuNi
    xfHqggWnjYOC5jm7NXVGV7tch3MQNU/jdMCSCypIblODGxRgh1+1ndw78UEAYBzn
    4BdXtmo9MBUfOlQdBvqt5ZfIJnAlnfop97dwz7YF5zigWRvsWp0cquaCSBtezLuv
    0o/xLwM/uErC6yL9NbEw2SmcE0l2KeKEcFOUckaqs7dOzi81LT6OvRGAs9Ve9ADA
    /FxDn5WVNqrGNjdvG+OqkWlZPrOxkBEkWSJ6A7QNNSYYl/bhHiPcimY65SspE+Ah
    3QIDAQABo0IwQDAOBgNVHQ8BAf8EBAMCAqQwDwYDVR0TAQH/BAUwAwEB/zAdBgNV
    HQ4EFgQUTn/EgcgZ/GG2NZ7ZhO7X0Nt6ycEwDQYJKoZIhvcNAQELBQADggEBAMBz
    tQjCDxTgQJLALCuSc1IjnkgAP6ag9dfMAaeCLLOkV9vprizdwF6x7ldbFg0v5Wqo
    lca8B03FoU0n8/rJymHuj7IaAVgUviDyN9xJ2uKt6hglHW6utle/VjlZz5vNelOM
    bA9N0fJ5GxWx7xP5y5T3OTh/vdjhp9AEI/5Jsl2EKVghJJ3FeXy3jsABdFmRS7Mj
    E2f0vGfG/uPavc+GvBe1N51qVVAEkMTnwFuo8GgREg+H6Y5hvBu7fCgnNxAscLx+
    cn3XYrLQZWoqMWW37FhvznzXESo3WriALPv0qUw0mqadlJ7qn4b2ICxmlZ0Lc+NO
    sMITs5H1OJbAMGTaXKk=
    -----END CERTIFICATE-----
kind: ConfigMap
metadata:
  annotations:
    openshift.io/owning-component: Networking / cluster-network-operator
  labels:
    auth.openshift.io/managed-certificate-type: ca-bundle
  name: ovn-ca
  namespace: openshift-ovn-kubernetes
