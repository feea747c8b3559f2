apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: late-event/fixed
  description: >-
    A status change wakes the template controller, which sends the error again. After a
    repair the policy recovers.
operators: [policies@fixed]
install: [config]
steps:
  - apply: samples/valid.yaml
  - await:
      apiVersion: policy.open-cluster-management.io/v1
      kind: ConfigurationPolicy
      metadata: {namespace: default, name: quotas}
  - apply: samples/invalid.yaml
  - assert:
      apiVersion: policy.open-cluster-management.io/v1
      kind: Policy
      metadata: {namespace: default, name: baseline}
      status: {compliant: NonCompliant}
  - apply: samples/valid.yaml
  - assert:
      apiVersion: policy.open-cluster-management.io/v1
      kind: Policy
      metadata: {namespace: default, name: baseline}
      status: {compliant: Compliant}
