apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: not-bugs/polling
  description: >-
    An operator that polls on a timer and refreshes a timestamp behind a predicate
    writes for ever, and is correct.
operators: [machines@polling]
install: [config]
remotes:
  - hosts: [api.cloud.test]
    collections:
      - {name: machines, path: /machines, ids: client}
steps:
  - apply: samples/machine.yaml
  - settle: {}
  - patch: {apiVersion: example.com/v1, kind: Machine, namespace: default, name: web, merge: {spec: {size: 2}}}
  - settle: {}
