apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: newrelic-validating-webhooks
webhooks:
  - name: valertsapmcondition.kb.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service:
        namespace: newrelic-system
        name: newrelic-webhooks
        path: /validate-nr-k8s-newrelic-com-v1-alertsapmcondition
    rules:
      - apiGroups: [nr.k8s.newrelic.com]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [alertsapmconditions]
