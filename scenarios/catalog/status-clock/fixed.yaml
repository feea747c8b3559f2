apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: status-clock/fixed
  description: >-
    The condition keeps its transition time until its status changes.
operators: [probes@fixed]
install: [config]
steps:
  - apply: samples/probe.yaml
