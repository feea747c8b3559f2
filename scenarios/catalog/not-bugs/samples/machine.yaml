apiVersion: example.com/v1
kind: Machine
metadata:
  namespace: default
  name: web
spec:
  size: 1
