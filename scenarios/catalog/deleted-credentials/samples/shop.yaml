apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: v1
kind: Secret
metadata:
  namespace: shop
  name: cloud
stringData:
  key: example
---
apiVersion: example.com/v1
kind: Database
metadata:
  namespace: shop
  name: orders
spec:
  secretName: cloud
  size: 1
