apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: deleted-credentials/bug
  description: >-
    Cleanup needs a Secret from the same namespace. When the namespace is deleted the
    Secret goes first, and the finalizer can never log in.
operators: [databases@bug]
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
expect:
  violation: terminates
  message: cannot log in
