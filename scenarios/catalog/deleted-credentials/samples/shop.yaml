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
  key: not-a-real-key
---
apiVersion: example.com/v1
kind: Database
metadata:
  namespace: shop
  name: orders
spec:
  secretName: cloud
  size: 1
