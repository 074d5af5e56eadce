# The operator fills in the text, and names the ConfigMap after it, so that a new text is rolled out.
apiVersion: v1
kind: ConfigMap
metadata: {namespace: banner, name: text, labels: {app: banner}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: banner, name: banner}
spec:
  selector:
    matchLabels: {app: banner}
  template:
    metadata:
      labels: {app: banner}
    spec:
      containers:
      - name: banner
        image: example.test/banner
        volumeMounts: [{name: text, mountPath: /etc/banner}]
