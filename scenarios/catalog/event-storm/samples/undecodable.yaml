apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
  namespace: default
  name: baseline
spec:
  policy-templates:
    - {name: quotas, severity: low} # no kind
