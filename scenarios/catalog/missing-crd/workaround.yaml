apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: missing-crd/workaround
  description: >-
    Applying the CRD before the sync timeout heals the running process.
operators: [grafana@v5.6]
install: [config/dashboards.yaml]
faults: none # a slow call could carry the steps past the timeout
steps:
  - apply: samples/dashboard.yaml
  - upgrade: grafana@v5.7
  - wait: 30s
  - install: config/alertrulegroups.yaml
  - apply: samples/alert-rules.yaml
  - assert:
      apiVersion: grafana.integreatly.org/v1beta1
      kind: GrafanaAlertRuleGroup
      metadata: {namespace: default, name: shop}
      status: {observedGeneration: 1}
