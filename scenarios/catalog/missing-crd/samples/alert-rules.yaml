apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaAlertRuleGroup
metadata:
  namespace: default
  name: shop
spec:
  title: Shop
