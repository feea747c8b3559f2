apiVersion: example.com/v1
kind: Task
metadata:
  namespace: default
  name: import
spec:
  size: 1
