apiVersion: policy.open-cluster-management.io/v1beta1
kind: OperatorPolicy
metadata:
  namespace: default
  name: quay
spec:
  complianceType: musthave
  subscription: quay
