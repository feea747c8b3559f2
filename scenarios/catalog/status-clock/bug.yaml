apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: status-clock/bug
  description: >-
    The status carries the current time. Once events take a second to arrive, each
    write lands in a later second than the last and wakes the next.
operators: [probes@bug]
install: [config]
steps:
  - apply: samples/probe.yaml
expect:
  violation: settles
