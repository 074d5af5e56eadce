apiVersion: v1
kind: Namespace
metadata:
  name: openshift-network-operator
  annotations:
    include.release.openshift.io/self-managed-high-availability: "true"
    openshift.io/node-selector: ""
  labels:
    openshift.io/run-level: "0"
    pod-security.kubernetes.io/enforce: privileged
