apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: missing-crd/wrong-fix-skip
  description: >-
    Skipping the controller when its CRD is missing at the start keeps the process up.
    A CRD that is installed later is ignored until a restart.
operators: [grafana@wrong-fix-skip]
install: [config/dashboards.yaml]
steps:
  - install: config/alertrulegroups.yaml
  - apply: samples/alert-rules.yaml
expect:
  violation: no-missed-wakeup
  message: GrafanaAlertRuleGroup
