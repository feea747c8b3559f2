apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: default
  name: reports
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reports
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reports}
subjects:
  - {kind: ServiceAccount, namespace: default, name: reports}
