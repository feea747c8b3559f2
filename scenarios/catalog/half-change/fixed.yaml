apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: half-change/fixed
  description: >-
    Each of the two writes is judged by the object that it changes.
operators: [brokers@fixed]
install: [config]
steps:
  - apply: samples/broker.yaml
  - settle: {}
  - patch: {apiVersion: example.com/v1, kind: Broker, namespace: default, name: orders, merge: {spec: {logLevel: debug}}}
  - settle: {}
