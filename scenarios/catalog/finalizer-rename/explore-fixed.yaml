apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: finalizer-rename/explore-fixed
  description: >-
    The fixed operator survives the generated lifecycles.
operators: [namespace-config@v0]
install: [config]
explore:
  samples: [samples/namespace.yaml, samples/config.yaml]
  upgrades: [namespace-config@fixed]
