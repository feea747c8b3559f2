apiVersion: example.com/v1
kind: Monitor
metadata:
  namespace: default
  name: errors
spec:
  size: 1
---
apiVersion: example.com/v1
kind: Monitor
metadata:
  namespace: default
  name: latency
spec:
  size: 1
---
apiVersion: example.com/v1
kind: Monitor
metadata:
  namespace: default
  name: traffic
spec:
  size: 1
