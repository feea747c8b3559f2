apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: deleted-credentials/explore-fixed
  description: >-
    The fixed operator survives the generated lifecycles.
operators: [databases@fixed]
install: [config]
remotes:
  - hosts: [api.cloud.test]
    collections:
      - {name: databases, path: /databases, ids: client}
    auth: {header: Api-Key}
explore:
  samples: [samples/shop.yaml]
