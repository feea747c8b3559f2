apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: late-id/fixed
  description: >-
    The queue carries its owner's UID, and the operator looks for that before it
    creates or gives up.
operators: [queues@fixed]
install: [config]
remotes:
  - hosts: [api.cloud.test]
    collections:
      - {name: queues, path: /queues}
steps:
  - apply: samples/queues.yaml
  - settle: {}
