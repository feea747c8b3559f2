apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: missing-crd/bug
  description: >-
    The release bundle lacks the CRD of a new kind. The other controller works for two
    minutes, then the cache sync times out, the manager exits, and it all starts again.
operators: [grafana@v5.7]
install: [config/dashboards.yaml]
steps:
  - apply: samples/dashboard.yaml
expect:
  violation: stays-up
  message: no matches for kind "GrafanaAlertRuleGroup"
