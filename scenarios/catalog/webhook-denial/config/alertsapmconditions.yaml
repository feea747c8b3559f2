apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: alertsapmconditions.nr.k8s.newrelic.com
spec:
  group: nr.k8s.newrelic.com
  names: {kind: AlertsAPMCondition, plural: alertsapmconditions}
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
              required: [name, metric, existing_policy_id]
              properties:
                name:
                  type: string
                  minLength: 1
                  maxLength: 128
                  x-kubernetes-validations: [{rule: self == oldSelf, message: name is immutable}]
                metric: {type: string, enum: [apdex, error_percentage, response_time_web]}
                existing_policy_id: {type: string, pattern: '^[0-9]+$'}
            status:
              type: object
              properties:
                policy_id: {type: string}
                condition_id: {type: integer}
