apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: alertspolicies.nr.k8s.newrelic.com
spec:
  group: nr.k8s.newrelic.com
  names: {kind: AlertsPolicy, plural: alertspolicies}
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
              required: [name]
              properties:
                name:
                  type: string
                  minLength: 1
                  maxLength: 128
                  x-kubernetes-validations: [{rule: self == oldSelf, message: name is immutable}]
                incidentPreference:
                  type: string
                  default: PER_POLICY
                  enum: [PER_POLICY, PER_CONDITION, PER_CONDITION_AND_TARGET]
                conditions:
                  type: array
                  maxItems: 8
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name, metric]
                    properties:
                      name: {type: string, pattern: '^[a-z][a-z0-9]{0,31}$'}
                      metric: {type: string, enum: [apdex, error_percentage, response_time_web]}
            status:
              type: object
              properties:
                policy_id: {type: string}
