# The images are made up, since no pod runs on simulated nodes.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: network-operator
  namespace: openshift-network-operator
  annotations:
    include.release.openshift.io/self-managed-high-availability: "true"
spec:
  selector:
    matchLabels: {name: network-operator}
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    metadata:
      labels: {name: network-operator}
    spec:
      serviceAccountName: cluster-network-operator
      priorityClassName: system-cluster-critical
      # It starts before there is a pod network or a service network.
      hostNetwork: true
      nodeSelector: {node-role.kubernetes.io/master: ""}
      tolerations:
      - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoSchedule}
      - {key: node.kubernetes.io/network-unavailable, operator: Exists, effect: NoSchedule}
      securityContext: {runAsNonRoot: true, runAsUser: 65534}
      volumes:
      - name: api-address
        hostPath: {path: /etc/kubernetes/apiserver-url.env, type: File}
      containers:
      - name: network-operator
        image: example.invalid/netop:4.22.0
        command: [sh, -aec, ". /run/api-address; exec netop start --listen=:9104"]
        volumeMounts:
        - {name: api-address, mountPath: /run/api-address, readOnly: true}
        resources:
          requests: {cpu: 10m, memory: 50Mi}
        env:
        - {name: RELEASE_VERSION, value: 4.22.0}
        - {name: BOND_CNI_PLUGIN_IMAGE, value: "example.invalid/bond-cni:4.22.0"}
        - {name: CLI_IMAGE, value: "example.invalid/cli:4.22.0"}
        - {name: CLOUD_NETWORK_CONFIG_CONTROLLER_IMAGE, value: "example.invalid/cloud-network-config-controller:4.22.0"}
        - {name: CNI_PLUGINS_IMAGE, value: "example.invalid/cni-plugins:4.22.0"}
        - {name: EGRESS_ROUTER_CNI_IMAGE, value: "example.invalid/egress-router-cni:4.22.0"}
        - {name: FRR_K8S_IMAGE, value: "example.invalid/frr:4.22.0"}
        - {name: KUBE_PROXY_IMAGE, value: "example.invalid/kube-proxy:4.22.0"}
        - {name: KUBE_RBAC_PROXY_IMAGE, value: "example.invalid/kube-rbac-proxy:4.22.0"}
        - {name: MULTUS_ADMISSION_CONTROLLER_IMAGE, value: "example.invalid/multus-admission-controller:4.22.0"}
        - {name: MULTUS_IMAGE, value: "example.invalid/multus:4.22.0"}
        - {name: MULTUS_NETWORKPOLICY_IMAGE, value: "example.invalid/multus-networkpolicy:4.22.0"}
        - {name: NETWORKING_CONSOLE_PLUGIN_IMAGE, value: "example.invalid/console-plugin:4.22.0"}
        - {name: NETWORK_CHECK_SOURCE_IMAGE, value: "example.invalid/netop:4.22.0"}
        - {name: NETWORK_CHECK_TARGET_IMAGE, value: "example.invalid/netop:4.22.0"}
        - {name: NETWORK_METRICS_DAEMON_IMAGE, value: "example.invalid/metrics-daemon:4.22.0"}
        - {name: OVN_IMAGE, value: "example.invalid/ovn-kubernetes:4.22.0"}
        - {name: ROUTE_OVERRRIDE_CNI_IMAGE, value: "example.invalid/route-override-cni:4.22.0"}
        - {name: WHEREABOUTS_CNI_IMAGE, value: "example.invalid/whereabouts:4.22.0"}
