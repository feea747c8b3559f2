apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata:
  namespace: default
  name: shop
spec:
  title: Shop
