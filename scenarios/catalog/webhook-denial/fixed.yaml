apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: webhook-denial/fixed
  description: >-
    The webhook makes no remote check on a condition that is being deleted.
operators: [newrelic@fixed]
install: [config]
steps:
  - apply: samples/policy.yaml
  - settle: {}
  - delete: {apiVersion: nr.k8s.newrelic.com/v1, kind: AlertsPolicy, namespace: default, name: shop}
