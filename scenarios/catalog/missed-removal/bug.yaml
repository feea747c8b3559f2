apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: missed-removal/bug
  description: >-
    The operator files a watch under one key and marks it as used under another, so
    every second reconcile closes it. A CRD that goes just then stays in the status for
    ever. The server sends every event.
operators: [operator-policy@bug]
install: [config]
steps:
  - apply: samples/crd.yaml # a finalizer holds it
  - apply: samples/policy.yaml
  - settle: {}
  - patch:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      name: registries.quay.example.com
      merge: {metadata: {finalizers: null}}
expect:
  violation: no-missed-wakeup
  message: OperatorPolicy
