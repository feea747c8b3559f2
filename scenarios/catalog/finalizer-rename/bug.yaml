apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: finalizer-rename/bug
  description: >-
    A release renames the finalizer and nothing removes the old one. The error that
    fills the log is a side effect: the operator keeps trying to put its new finalizer
    on the object that the old one holds.
operators: [namespace-config@v0]
install: [config, samples/namespace.yaml]
steps:
  - apply: samples/config.yaml
  - settle: {}
  - upgrade: namespace-config@bug
  - delete: {apiVersion: redhatcop.redhat.io/v1alpha1, kind: NamespaceConfig, name: web-defaults}
expect:
  violation: terminates
  message: no new finalizers can be added if the object is being deleted
