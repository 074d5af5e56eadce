resources:
- bases/gadgets.yaml
patches:
- path: patches/webhook.yaml
configurations:
- kustomizeconfig.yaml
