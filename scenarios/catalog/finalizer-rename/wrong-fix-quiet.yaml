apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: finalizer-rename/wrong-fix-quiet
  description: >-
    Adding no finalizer during deletion silences the error. The old finalizer still
    holds the object.
operators: [namespace-config@v0]
install: [config, samples/namespace.yaml]
steps:
  - apply: samples/config.yaml
  - settle: {}
  - upgrade: namespace-config@wrong-fix-quiet
  - delete: {apiVersion: redhatcop.redhat.io/v1alpha1, kind: NamespaceConfig, name: web-defaults}
expect:
  violation: terminates
  message: namespace-config-operator
