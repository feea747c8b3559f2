apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: explore
install: [../config/crd]
runs: 30
explore:
  samples: [widget.yaml]
