apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: recreated-children/bug
  description: >-
    The reconcile ignores the deletion mark. In a foreground deletion the Pods stop one
    by one, the operator replaces each before the last has gone, and the owner waits
    for ever.
operators: [clusters@bug]
install: [config]
within: 2m # the loop never ends, so a longer wait only costs time
steps:
  - apply: samples/cluster.yaml
  - settle: {}
  - delete: {apiVersion: example.com/v1, kind: Cluster, namespace: default, name: events, propagation: Foreground}
expect:
  violation: terminates
  message: again each time it is collected
