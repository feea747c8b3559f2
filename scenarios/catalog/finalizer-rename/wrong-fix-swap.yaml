apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: finalizer-rename/wrong-fix-swap
  description: >-
    Swapping the names on live objects misses one that is deleted during the upgrade.
operators: [namespace-config@v0]
install: [config, samples/namespace.yaml]
steps:
  - apply: samples/config.yaml
  - settle: {}
  - upgrade: namespace-config@wrong-fix-swap
  - delete: {apiVersion: redhatcop.redhat.io/v1alpha1, kind: NamespaceConfig, name: web-defaults}
expect:
  violation: terminates
  message: namespace-config-operator
