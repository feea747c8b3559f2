apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: operator-policy
operators: [operator-policy@fixed]
install: [../../../scenarios/catalog/status-flap/config]
faults: none # the spec's timeouts do not allow for a crash
runs: 40
steps:
  - settle: {}
