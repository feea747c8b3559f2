apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: event-storm/fixed
  description: >-
    Each template has one status entry.
operators: [policies@fixed]
install: [config]
steps:
  - apply: samples/undecodable.yaml
