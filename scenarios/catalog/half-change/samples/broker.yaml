apiVersion: example.com/v1
kind: Broker
metadata:
  namespace: default
  name: orders
spec:
  logLevel: info
