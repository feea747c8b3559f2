apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: filtered-finalizer/bug
  description: >-
    The operator adds its finalizer and returns, counting on the event of that write.
    Its generation predicate drops the event, and nothing follows.
operators: [buckets@bug]
install: [config]
remotes:
  - hosts: [api.cloud.test]
    collections:
      - {name: buckets, path: /buckets, ids: client}
steps:
  - apply: samples/bucket.yaml
expect:
  violation: no-missed-wakeup
