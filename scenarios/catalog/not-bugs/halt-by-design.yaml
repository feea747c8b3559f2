apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: not-bugs/halt-by-design
  description: >-
    After an interrupted create the operator stops until a person removes an
    annotation. A waiver that quotes it accepts that halt and no other.
operators: [machines@halting]
install: [config]
remotes:
  - hosts: [api.cloud.test]
    collections:
      - {name: machines, path: /machines}
steps:
  - apply: samples/machine.yaml
waive:
  - property: terminates
    message: cannot determine creation result
    reason: the operator halts on purpose rather than risk a second machine
