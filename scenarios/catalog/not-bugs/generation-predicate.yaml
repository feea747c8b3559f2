apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: not-bugs/generation-predicate
  description: >-
    A generation predicate does not hide a deletion, because the server raises the
    generation when it sets the deletion mark.
operators: [machines@predicate]
install: [config]
remotes:
  - hosts: [api.cloud.test]
    collections:
      - {name: machines, path: /machines, ids: client}
steps:
  - apply: samples/machine.yaml
  - settle: {}
  - delete: {apiVersion: example.com/v1, kind: Machine, namespace: default, name: web}
  - absent: {apiVersion: example.com/v1, kind: Machine, namespace: default, name: web}
