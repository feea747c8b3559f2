apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: missed-removal/wrong-fix-ignore
  description: >-
    Counting a terminating CRD as gone leaves nothing to miss, and reports compliance
    while the CRD exists.
operators: [operator-policy@wrong-fix-ignore]
install: [config]
steps:
  - apply: samples/crd.yaml # a finalizer holds it
  - apply: samples/policy.yaml
  - settle: {}
  - restart: operator-policy # so that the status is fresh, whatever the watches missed
  - assert:
      apiVersion: policy.open-cluster-management.io/v1beta1
      kind: OperatorPolicy
      metadata: {namespace: default, name: quay}
      status: {compliant: NonCompliant}
  - patch:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      name: registries.quay.example.com
      merge: {metadata: {finalizers: null}}
expect:
  violation: assert
  message: NonCompliant
