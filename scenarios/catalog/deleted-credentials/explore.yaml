apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: deleted-credentials/explore
  description: >-
    Generated lifecycles find the bug from the samples alone.
operators: [databases@bug]
install: [config]
remotes:
  - hosts: [api.cloud.test]
    collections:
      - {name: databases, path: /databases, ids: client}
    auth: {header: Api-Key}
explore:
  samples: [samples/shop.yaml]
expect:
  violation: terminates
  message: cannot log in
