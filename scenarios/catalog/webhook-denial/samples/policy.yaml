apiVersion: nr.k8s.newrelic.com/v1
kind: AlertsPolicy
metadata:
  namespace: default
  name: shop
spec:
  name: Shop
  conditions:
    - {name: apdex, metric: apdex}
