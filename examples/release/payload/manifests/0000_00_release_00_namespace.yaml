# The release operator's events go here.
apiVersion: v1
kind: Namespace
metadata:
  name: openshift-cluster-version
  annotations:
    include.release.openshift.io/self-managed-high-availability: "true"
