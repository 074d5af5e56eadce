resources:
- bases/banners.yaml
