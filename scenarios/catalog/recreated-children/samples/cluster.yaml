apiVersion: example.com/v1
kind: Cluster
metadata:
  namespace: default
  name: events
spec:
  shards: 2
