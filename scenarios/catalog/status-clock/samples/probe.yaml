apiVersion: example.com/v1
kind: Probe
metadata:
  namespace: default
  name: web
spec:
  size: 1
