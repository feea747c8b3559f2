apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: webhook-denial/bug
  description: >-
    A webhook refuses the removal of a finalizer. Deleting a policy deletes its
    conditions and the remote policy at once. If the remote policy goes first, the
    webhook cannot find it and denies every update of the condition.
operators: [newrelic@bug]
install: [config]
steps:
  - apply: samples/policy.yaml
  - settle: {}
  - delete: {apiVersion: nr.k8s.newrelic.com/v1, kind: AlertsPolicy, namespace: default, name: shop}
expect:
  violation: terminates
  message: 'admission webhook "valertsapmcondition.kb.io" denied the request: resource not found'
