apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
  namespace: default
  name: baseline
spec:
  policy-templates:
    - {kind: ConfigurationPolicy, name: quotas, severity: urgent} # not a severity
