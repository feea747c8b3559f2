apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: namespaceconfigs.redhatcop.redhat.io
spec:
  group: redhatcop.redhat.io
  names: {kind: NamespaceConfig, plural: namespaceconfigs}
  scope: Cluster
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [team, tier]
              properties:
                team: {type: string, pattern: '^[a-z]{1,32}$'}
                tier: {type: string, enum: [bronze, silver, gold]}
