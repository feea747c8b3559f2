apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: cluster
install: [../config/crd]
faults: none
runs: 20
steps:
  - settle: {}
