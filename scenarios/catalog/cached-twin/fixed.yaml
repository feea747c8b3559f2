apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: cached-twin/fixed
  description: >-
    The operator asks the API server before it creates the child.
operators: [tasks@fixed]
install: [config]
steps:
  - apply: samples/task.yaml
  - settle: {}
