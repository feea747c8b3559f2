apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: swallowed-error/bug
  description: >-
    Cleanup logs a remote error and reports success. One failed delete, and the
    finalizer is gone while the remote monitor stays.
operators: [monitors@bug]
install: [config]
remotes:
  - hosts: [api.cloud.test]
    collections:
      - {name: monitors, path: /monitors, ids: client}
steps:
  - apply: samples/monitors.yaml
  - settle: {}
expect:
  violation: no-leaks
  message: monitors/
