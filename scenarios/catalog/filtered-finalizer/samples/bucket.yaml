apiVersion: example.com/v1
kind: Bucket
metadata:
  namespace: default
  name: photos
spec:
  size: 1
