apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: banners.example.test
spec:
  group: example.test
  names: {kind: Banner, plural: banners}
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-validations:
        - {rule: self.metadata.name == 'cluster', message: the one Banner is named cluster}
        properties:
          spec:
            type: object
            properties:
              text: {type: string}
          status:
            type: object
            properties:
              observedGeneration: {type: integer, format: int64}
