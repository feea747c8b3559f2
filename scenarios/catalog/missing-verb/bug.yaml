apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: missing-verb/bug
  description: >-
    The shipped role covers the kind but not its status subresource, so the status
    write is refused for ever.
operators:
  - {name: reports, serviceAccount: default/reports}
install: [config, roles/shipped.yaml]
steps:
  - apply: samples/report.yaml
expect:
  violation: settles
  message: reports/status
