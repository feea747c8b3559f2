apiVersion: apps/v1
kind: Deployment
metadata: {name: controller-manager, namespace: system}
spec:
  template:
    spec:
      containers:
        - name: proxy
          env: [{name: UPSTREAM, value: manager}]
        - name: manager
          env:
            - {name: WIDGET_IMAGE, value: 'widget:"1"'}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: TOKEN, valueFrom: {secretKeyRef: {name: shop, key: token}}}
            - {name: GOMAXPROCS, value: "4"}
            - {name: https_proxy, value: "http://proxy.test"}
