apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: gadgets
webhooks:
- name: gadgets.example.test
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {namespace: system, name: webhook-service, path: /mutate}
  rules:
  - {apiGroups: [example.test], apiVersions: [v1], resources: [gadgets], operations: ["*"]}
