apiVersion: example.com/v1
kind: Queue
metadata:
  namespace: default
  name: mail
spec:
  size: 1
---
apiVersion: example.com/v1
kind: Queue
metadata:
  namespace: default
  name: orders
spec:
  size: 1
---
apiVersion: example.com/v1
kind: Queue
metadata:
  namespace: default
  name: refunds
spec:
  size: 1
