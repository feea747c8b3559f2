apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: brokers.example.com
spec:
  group: example.com
  names: {kind: Broker, plural: brokers}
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
              required: [logLevel]
              properties:
                logLevel: {type: string, enum: [error, info, debug]}
