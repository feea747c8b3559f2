apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: webhook-denial/workaround
  description: >-
    Removing the finalizer of a stuck condition by hand is denied too. Pointing the
    condition at a policy that exists frees it.
operators: [newrelic@bug]
install: [config]
faults: none # the steps rely on the IDs that the remote hands out
steps:
  - apply: samples/policy.yaml # remote policy 1001, condition 1002
  - settle: {}
  - apply: # remote policy 1003
      apiVersion: nr.k8s.newrelic.com/v1
      kind: AlertsPolicy
      metadata: {namespace: default, name: spare}
      spec: {name: Spare}
  - settle: {}
  # With the remote policy gone beforehand, the condition loses the race every time.
  - remote:
      method: DELETE
      url: https://api.newrelic.com/v2/alerts_policies/1001.json
      headers: {Api-Key: example}
  - delete: {apiVersion: nr.k8s.newrelic.com/v1, kind: AlertsPolicy, namespace: default, name: shop}
  - absent: {apiVersion: nr.k8s.newrelic.com/v1, kind: AlertsPolicy, namespace: default, name: shop}
  - patch:
      apiVersion: nr.k8s.newrelic.com/v1
      kind: AlertsAPMCondition
      namespace: default
      name: shop-condition-apdex
      merge: {metadata: {finalizers: null}}
    refused: 'denied the request: resource not found'
  - patch:
      apiVersion: nr.k8s.newrelic.com/v1
      kind: AlertsAPMCondition
      namespace: default
      name: shop-condition-apdex
      merge: {spec: {existing_policy_id: "1003"}}
  - absent: {apiVersion: nr.k8s.newrelic.com/v1, kind: AlertsAPMCondition, namespace: default, name: shop-condition-apdex}
  - delete: {apiVersion: nr.k8s.newrelic.com/v1, kind: AlertsPolicy, namespace: default, name: spare}
