apiVersion: example.com/v1
kind: Widget
metadata:
  name: doomed
  namespace: default
  uid: 00000000-0000-4000-8000-000000000000
  creationTimestamp: "2020-01-01T00:00:00Z"
  deletionTimestamp: "2020-01-02T00:00:00Z"
  deletionGracePeriodSeconds: 0
  finalizers: [example.com/widget]
---
apiVersion: example.com/v1
kind: Widget
metadata:
  name: old
  namespace: default
  uid: 11111111-1111-4111-8111-111111111111
  creationTimestamp: "2020-01-01T00:00:00Z"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: old
  namespace: default
  uid: 22222222-2222-4222-8222-222222222222
  creationTimestamp: "2020-01-01T00:00:00Z"
  ownerReferences:
    - {apiVersion: example.com/v1, kind: Widget, name: old, uid: 11111111-1111-4111-8111-111111111111}
data: {age: old}
