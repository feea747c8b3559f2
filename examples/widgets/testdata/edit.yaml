apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: edit
install: [../config/crd]
runs: 30
steps:
  - apply: widget.yaml
  - patch: {apiVersion: example.com/v1, kind: Widget, name: a, merge: {spec: {size: 2}}}
  - restart: widgets
  - assert: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, status: {size: 2}}
