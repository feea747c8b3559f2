apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: missed-removal/fixed
  description: >-
    The watch is filed and marked under the same key.
operators: [operator-policy@fixed]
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
