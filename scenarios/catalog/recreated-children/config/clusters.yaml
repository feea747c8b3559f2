apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusters.example.com
spec:
  group: example.com
  names: {kind: Cluster, plural: clusters}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [shards]
              properties:
                shards:
                  type: integer
                  minimum: 1
                  maximum: 16
                  x-kubernetes-validations: [{rule: self >= oldSelf, message: shards cannot be removed}]
