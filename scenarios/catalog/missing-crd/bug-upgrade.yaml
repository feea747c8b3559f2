apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: missing-crd/bug-upgrade
  description: >-
    An upgrade that skips CRDs, as Helm's does, ends in the same crash loop however
    complete the chart is.
operators: [grafana@v5.6]
install: [config/dashboards.yaml]
steps:
  - apply: samples/dashboard.yaml
  - upgrade: grafana@v5.7
expect:
  violation: stays-up
  message: no matches for kind "GrafanaAlertRuleGroup"
