apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reports
rules:
  - apiGroups: [example.com]
    resources: [reports]
    verbs: [get, list, watch, update]
  - apiGroups: [example.com]
    resources: [reports/status]
    verbs: [update]
