apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: operatorpkis.network.operator.openshift.io
  annotations:
    include.release.openshift.io/self-managed-high-availability: "true"
spec:
  group: network.operator.openshift.io
  names: {kind: OperatorPKI, listKind: OperatorPKIList, plural: operatorpkis, singular: operatorpki}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: Asks for a CA and one certificate signed by it.
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [targetCert]
            properties:
              targetCert:
                type: object
                required: [commonName]
                properties:
                  commonName: {type: string, minLength: 1}
          status: {type: object}
