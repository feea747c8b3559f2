apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: webhook-denial/wrong-fix-wait
  description: >-
    Making the policy wait for its conditions ends the race, but both are stuck once
    somebody deletes the policy in New Relic itself.
operators: [newrelic@wrong-fix-wait]
install: [config]
steps:
  - apply: samples/policy.yaml
  - settle: {}
  - remote:
      method: DELETE
      url: https://api.newrelic.com/v2/alerts_policies/1001.json
      headers: {Api-Key: example}
  - delete: {apiVersion: nr.k8s.newrelic.com/v1, kind: AlertsPolicy, namespace: default, name: shop}
expect:
  violation: terminates
  message: resource not found
