apiVersion: redhatcop.redhat.io/v1alpha1
kind: NamespaceConfig
metadata:
  name: web-defaults
spec:
  team: web
  tier: gold
