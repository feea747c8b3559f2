apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: missing-crd/fixed
  description: >-
    The bundle has both CRDs. No Go code changes.
operators: [grafana@v5.7]
install: [config]
steps:
  - apply: samples/dashboard.yaml
  - apply: samples/alert-rules.yaml
