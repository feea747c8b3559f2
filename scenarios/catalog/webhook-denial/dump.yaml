apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: webhook-denial/dump
  description: >-
    A dump of a stuck condition, as it would be pasted into a report, is enough to
    reproduce the denial.
operators: [newrelic@bug]
install: [config]
given: [samples/stuck.yaml]
steps:
  - settle: {}
expect:
  violation: terminates
  message: 'admission webhook "valertsapmcondition.kb.io" denied the request: resource not found'
