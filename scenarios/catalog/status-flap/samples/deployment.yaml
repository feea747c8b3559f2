apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: default
  name: quay
  labels: {operators.coreos.com/quay.default: ""}
spec:
  selector:
    matchLabels: {app: quay}
  template:
    metadata:
      labels: {app: quay}
    spec:
      containers:
        - {name: operator, image: example.com/quay-operator}
