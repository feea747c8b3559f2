# kubectl get alertsapmconditions -A -o yaml --show-managed-fields
apiVersion: v1
items:
- apiVersion: nr.k8s.newrelic.com/v1
  kind: AlertsAPMCondition
  metadata:
    creationTimestamp: "2026-03-02T09:14:07Z"
    deletionGracePeriodSeconds: 0
    deletionTimestamp: "2026-03-09T16:40:51Z"
    finalizers:
    - alertsapmconditions.finalizers.nr.k8s.newrelic.com
    generation: 4
    managedFields:
    - apiVersion: nr.k8s.newrelic.com/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"alertsapmconditions.finalizers.nr.k8s.newrelic.com": {}
      manager: manager
      operation: Update
      time: "2026-03-02T09:14:08Z"
    name: shop-condition-apdex
    namespace: shop
    ownerReferences:
    - apiVersion: nr.k8s.newrelic.com/v1
      blockOwnerDeletion: true
      controller: true
      kind: AlertsPolicy
      name: shop
      uid: 5d0c6c1e-7a53-4f0b-9d0e-2f6f1b7c9a41
    resourceVersion: "8841273"
    uid: b3a1f0d2-91c4-4c57-8a6e-0c9d4e2f7b18
  spec:
    existing_policy_id: "4711"
    metric: apdex
    name: apdex
  status:
    condition_id: 4712
    policy_id: "4711"
kind: List
metadata:
  resourceVersion: ""
