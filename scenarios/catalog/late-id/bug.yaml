apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: late-id/bug
  description: >-
    The remote picks the ID, and the operator saves it at the end of the reconcile.
    After a crash or a lost reply in between, it creates a second queue.
operators: [queues@bug]
install: [config]
remotes:
  - hosts: [api.cloud.test]
    collections:
      - {name: queues, path: /queues}
steps:
  - apply: samples/queues.yaml
  - settle: {}
expect:
  violation: no-duplicates
