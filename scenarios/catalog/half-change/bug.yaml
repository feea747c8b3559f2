apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: half-change/bug
  description: >-
    A change takes two writes, the ConfigMap and then a restart, and the operator
    judges by the first alone. After a crash or an error in between, the restart never
    happens.
operators: [brokers@bug]
install: [config]
steps:
  - apply: samples/broker.yaml
  - settle: {}
  - patch: {apiVersion: example.com/v1, kind: Broker, namespace: default, name: orders, merge: {spec: {logLevel: debug}}}
  - settle: {}
expect:
  violation: same-outcome
  message: started-with
