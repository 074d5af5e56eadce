# This is not applied. The release is complete once netop reports these versions.
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata:
  name: network
  annotations:
    include.release.openshift.io/self-managed-high-availability: "true"
status:
  versions:
  - {name: operator, version: 4.22.0}
  relatedObjects:
  - {group: "", resource: namespaces, name: openshift-network-operator}
