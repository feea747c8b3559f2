apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: false-alarm
  description: Fails only on the simulator, which has no Pod Security admission.
install: [install.yaml]
steps:
  - install:
      apiVersion: v1
      kind: Namespace
      metadata: {name: strict, labels: {pod-security.kubernetes.io/enforce: restricted}}
  - apply: {apiVersion: v1, kind: Pod, metadata: {namespace: strict, name: root}, spec: {containers: [{name: a, image: a}]}}
    refused: violates PodSecurity
