resources: [bases/crds.yaml]
