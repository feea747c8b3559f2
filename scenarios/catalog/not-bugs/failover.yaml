apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: not-bugs/failover
  description: >-
    Two replicas share a lease. A leader that loses it exits and the other takes
    over, and neither breaks anything.
operators: [{name: machines@predicate, leaderElection: true}]
install: [config]
remotes:
  - hosts: [api.cloud.test]
    collections:
      - {name: machines, path: /machines, ids: client}
steps:
  - apply: samples/machine.yaml
  - patch: {apiVersion: example.com/v1, kind: Machine, namespace: default, name: web, merge: {spec: {size: 2}}}
