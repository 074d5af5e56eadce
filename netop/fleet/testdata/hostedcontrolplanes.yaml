# It requires the fields that HyperShift's CRD does, and checks nothing else.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: hostedcontrolplanes.hypershift.openshift.io}
spec:
  group: hypershift.openshift.io
  scope: Namespaced
  names: {kind: HostedControlPlane, plural: hostedcontrolplanes}
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            required: [dns, etcd, infraID, issuerURL, platform, pullSecret, releaseImage, services, sshKey]
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
