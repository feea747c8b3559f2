apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: grafanadashboards.grafana.integreatly.org
spec:
  group: grafana.integreatly.org
  names: {kind: GrafanaDashboard, plural: grafanadashboards}
  scope: Namespaced
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              properties:
                title: {type: string}
            status:
              type: object
              properties:
                observedGeneration: {type: integer}
