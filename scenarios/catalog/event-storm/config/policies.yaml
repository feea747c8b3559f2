apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: policies.policy.open-cluster-management.io
spec:
  group: policy.open-cluster-management.io
  names: {kind: Policy, plural: policies}
  scope: Namespaced
  versions:
    - name: v1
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
                policy-templates:
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              properties:
                compliant: {type: string}
                details:
                  type: array
                  items:
                    type: object
                    properties:
                      name: {type: string}
                      history:
                        type: array
                        items:
                          type: object
                          properties:
                            time: {type: string}
                            message: {type: string}
