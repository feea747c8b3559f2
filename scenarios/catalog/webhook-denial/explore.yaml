apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: webhook-denial/explore
  description: >-
    Generated lifecycles find the bug from the sample alone.
operators: [newrelic@bug]
install: [config]
explore:
  samples: [samples/policy.yaml]
expect:
  violation: terminates
  message: resource not found
