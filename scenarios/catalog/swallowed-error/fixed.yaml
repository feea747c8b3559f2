apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: swallowed-error/fixed
  description: >-
    Cleanup returns the error, so the finalizer stays until the delete has worked.
operators: [monitors@fixed]
install: [config]
remotes:
  - hosts: [api.cloud.test]
    collections:
      - {name: monitors, path: /monitors, ids: client}
steps:
  - apply: samples/monitors.yaml
  - settle: {}
