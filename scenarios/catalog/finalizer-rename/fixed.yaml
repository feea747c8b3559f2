apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: finalizer-rename/fixed
  description: >-
    The operator checks for deletion first, cleans up under either name and removes
    both.
operators: [namespace-config@v0]
install: [config, samples/namespace.yaml]
steps:
  - apply: samples/config.yaml
  - settle: {}
  - upgrade: namespace-config@fixed
  - delete: {apiVersion: redhatcop.redhat.io/v1alpha1, kind: NamespaceConfig, name: web-defaults}
