apiVersion: reconsim/v1
kind: Scenario
metadata: {name: resize}
install: [../../internal/checks/fixture/widgets.json]
runs: 20
steps:
  - apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 1}}
  - apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 2}}
  - assert: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, status: {size: 2}}
