apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: missed-removal/wrong-fix-by-name
  description: >-
    A second watch, on each terminating CRD by name, has the same flaw. It helps only
    while the two are out of step; here they open in one reconcile and close in the
    next.
operators: [operator-policy@wrong-fix-by-name]
install: [config]
steps:
  - apply: samples/crd.yaml
  - delete: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: registries.quay.example.com}
  - settle: {}
  - apply: samples/policy.yaml
  - settle: {}
  - patch:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      name: registries.quay.example.com
      merge: {metadata: {annotations: {example.com/note: draining}}}
  - settle: {}
  - patch:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      name: registries.quay.example.com
      merge: {metadata: {finalizers: null}}
expect:
  violation: no-missed-wakeup
  message: OperatorPolicy
