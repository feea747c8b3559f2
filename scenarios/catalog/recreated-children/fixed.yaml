apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: recreated-children/fixed
  description: >-
    The operator leaves an object alone once it is marked for deletion.
operators: [clusters@fixed]
install: [config]
steps:
  - apply: samples/cluster.yaml
  - settle: {}
  - delete: {apiVersion: example.com/v1, kind: Cluster, namespace: default, name: events, propagation: Foreground}
