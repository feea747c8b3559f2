apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: finalizer-rename/explore
  description: >-
    Generated lifecycles find the bug from the samples and the version to upgrade to.
operators: [namespace-config@v0]
install: [config]
explore:
  samples: [samples/namespace.yaml, samples/config.yaml]
  upgrades: [namespace-config@bug]
expect:
  violation: terminates
  message: namespace-config-operator
