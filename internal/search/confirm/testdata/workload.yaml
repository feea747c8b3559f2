apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: workload
  description: Holds only if something runs the Pod.
steps:
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: a}]}}
  - assert: {apiVersion: v1, kind: Pod, metadata: {name: a}, status: {phase: Running}}
