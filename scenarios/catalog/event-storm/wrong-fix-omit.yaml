apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: event-storm/wrong-fix-omit
  description: >-
    Leaving an undecodable template out of the status ends the storm, and the broken
    policy shows Compliant.
operators: [policies@wrong-fix-omit]
install: [config]
steps:
  - apply: samples/undecodable.yaml
  - assert:
      apiVersion: policy.open-cluster-management.io/v1
      kind: Policy
      metadata: {namespace: default, name: baseline}
      status: {compliant: NonCompliant}
expect:
  violation: assert
  message: NonCompliant
