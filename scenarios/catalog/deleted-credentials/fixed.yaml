apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: deleted-credentials/fixed
  description: >-
    A finalizer on the Secret keeps it until the remote database is gone.
operators: [databases@fixed]
install: [config]
remotes:
  - hosts: [api.cloud.test]
    collections:
      - {name: databases, path: /databases, ids: client}
    auth: {header: Api-Key}
steps:
  - apply: samples/shop.yaml
  - settle: {}
  - delete: {apiVersion: v1, kind: Namespace, name: shop}
