apiVersion: v1
kind: ConfigMap
metadata: {namespace: kube-system, name: routed}
data: {{json .Live.Observed}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: kube-system, name: routed}
spec:
  selector: {matchLabels: {app: routed}}
  template:
    metadata: {labels: {app: routed}}
    spec:
      hostNetwork: true # there is no pod network yet
      tolerations: [{operator: Exists}]
      priorityClassName: system-node-critical
      volumes:
      - {name: nodes, configMap: {name: routed}}
      - {name: bin, hostPath: {path: /var/lib/cni/bin}}
      - name: config
        hostPath: # Multus, where it runs, stands between the container runtime and the default network
          path: {{if eq (json .Spec.DisableMultiNetwork) "true"}}/etc/kubernetes/cni/net.d{{else}}/var/run/multus/cni/net.d{{end}}
          type: DirectoryOrCreate
      containers:
      - name: agent
        image: envtest.invalid/tools:1 # any image with bash, ip, jq, and CNI's reference plugins in /usr/lib/cni
        securityContext: {capabilities: {add: [NET_ADMIN]}}
        env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
        volumeMounts: [{name: nodes, mountPath: /nodes}, {name: bin, mountPath: /host/bin}, {name: config, mountPath: /host/config}]
        readinessProbe: {exec: {command: [test, -e, /host/config/10-routed.conflist]}, periodSeconds: 2}
        command:
        - bash
        - -euc
        - |
          trap exit TERM
          until read -r _ own </nodes/"$NODE"; do sleep 1; done
          uplink=$(ip -json route show default | jq -r '.[0].dev')
          install /usr/lib/cni/{bridge,host-local} /host/bin/
          jq -n --arg subnet "$own" --argjson mtu "$(</sys/class/net/"$uplink"/mtu)" '{cniVersion: "1.0.0", name: "routed", plugins: [
            {type: "bridge", isDefaultGateway: true, mtu: $mtu, ipam: {type: "host-local", dataDir: "/run/routed", subnet: $subnet}}
          ]}' >/host/config/draft
          mv /host/config/draft /host/config/10-routed.conflist
          while true; do
            cat /nodes/* | while read -r address subnet; do
              [[ $subnet == "$own" ]] || ip route replace "$subnet" via "$address" || true
            done
            sleep 5
          done
