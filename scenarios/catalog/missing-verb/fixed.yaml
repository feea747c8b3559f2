apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: missing-verb/fixed
  description: >-
    The role also allows updates of the status subresource.
operators:
  - {name: reports, serviceAccount: default/reports}
install: [config, roles/complete.yaml]
steps:
  - apply: samples/report.yaml
