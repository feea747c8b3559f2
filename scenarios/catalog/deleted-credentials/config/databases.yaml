apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: databases.example.com
spec:
  group: example.com
  names: {kind: Database, plural: databases}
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
              required: [secretName, size]
              properties:
                secretName:
                  type: string
                  minLength: 1
                  maxLength: 253
                  x-kubernetes-validations: [{rule: self == oldSelf, message: secretName is immutable}]
                size: {type: integer, minimum: 1, maximum: 10}
