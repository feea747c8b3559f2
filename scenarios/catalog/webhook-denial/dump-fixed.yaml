apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: webhook-denial/dump-fixed
  description: The fixed operator frees the condition of the same dump.
operators: [newrelic@fixed]
install: [config]
given: [samples/stuck.yaml]
steps:
  - absent: {apiVersion: nr.k8s.newrelic.com/v1, kind: AlertsAPMCondition, namespace: shop, name: shop-condition-apdex}
