apiVersion: example.com/v1
kind: Volume
metadata:
  namespace: default
  name: data
spec:
  size: 1
