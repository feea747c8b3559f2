apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: filtered-finalizer/fixed
  description: >-
    The reconcile goes on after it has added the finalizer.
operators: [buckets@fixed]
install: [config]
remotes:
  - hosts: [api.cloud.test]
    collections:
      - {name: buckets, path: /buckets, ids: client}
steps:
  - apply: samples/bucket.yaml
