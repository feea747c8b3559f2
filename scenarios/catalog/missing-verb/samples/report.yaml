apiVersion: example.com/v1
kind: Report
metadata:
  namespace: default
  name: weekly
spec:
  size: 1
