apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: cached-twin/bug
  description: >-
    A child with a generated name is looked up in the cache. The status write brings a
    second reconcile before the cache has the child, and a twin appears.
operators: [tasks@bug]
install: [config]
steps:
  - apply: samples/task.yaml
  - settle: {}
expect:
  violation: no-duplicates
  message: ConfigMap
