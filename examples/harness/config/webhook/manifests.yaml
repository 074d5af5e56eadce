apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: banner
webhooks:
- name: banners.example.test
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {namespace: banner, name: webhook, path: /validate-example-test-v1-banner}
  rules:
  - {apiGroups: [example.test], apiVersions: [v1], resources: [banners], operations: [CREATE, UPDATE]}
