apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: late-event/bug
  description: >-
    A template is edited into an invalid one, and the old child reports Compliant after
    the error. That changes only the status, which the template controller's predicate
    drops, so a broken policy shows Compliant for good.
operators: [policies@late-event]
install: [config]
steps:
  - apply: samples/valid.yaml
  - await:
      apiVersion: policy.open-cluster-management.io/v1
      kind: ConfigurationPolicy
      metadata: {namespace: default, name: quotas}
  - apply: samples/invalid.yaml
expect:
  violation: no-missed-wakeup
  message: Policy
