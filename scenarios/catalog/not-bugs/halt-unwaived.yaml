apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: not-bugs/halt-unwaived
  description: >-
    Without the waiver the halt is reported, in the operator's own words.
operators: [machines@halting]
install: [config]
remotes:
  - hosts: [api.cloud.test]
    collections:
      - {name: machines, path: /machines}
steps:
  - apply: samples/machine.yaml
expect:
  violation: terminates
  message: cannot determine creation result
