apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: operatorpolicies.policy.open-cluster-management.io
spec:
  group: policy.open-cluster-management.io
  names: {kind: OperatorPolicy, plural: operatorpolicies}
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
              required: [complianceType, subscription]
              properties:
                complianceType: {type: string, enum: [musthave, mustnothave]}
                subscription: {type: string, pattern: '^[a-z]{1,20}$'}
            status:
              type: object
              properties:
                compliant: {type: string}
                crds: {type: string}
                deployments: {type: string}
                relatedObjects: {type: array, items: {type: string}}
