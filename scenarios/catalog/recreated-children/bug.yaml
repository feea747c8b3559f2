apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: recreated-children/bug
  description: >-
    The reconcile ignores the deletion mark. In a foreground deletion the collector
    removes the children, the operator puts them back, and the owner never goes.
operators: [clusters@bug]
install: [config]
steps:
  - apply: samples/cluster.yaml
  - settle: {}
  - delete: {apiVersion: example.com/v1, kind: Cluster, namespace: default, name: events, propagation: Foreground}
expect:
  violation: terminates
  message: again each time it is collected
