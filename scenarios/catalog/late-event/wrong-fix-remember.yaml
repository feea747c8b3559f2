apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: late-event/wrong-fix-remember
  description: >-
    Remembering that the error was sent avoids duplicates. Once a late result has
    buried it, it is never sent again.
operators: [policies@wrong-fix-remember]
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
