apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: webhook-denial/explore-fixed
  description: >-
    The fixed operator survives the generated lifecycles.
operators: [newrelic@fixed]
install: [config]
explore:
  samples: [samples/policy.yaml]
