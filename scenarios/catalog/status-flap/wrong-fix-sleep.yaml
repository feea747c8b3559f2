apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: status-flap/wrong-fix-sleep
  description: >-
    A fixed sleep before the check works until an install is slower.
operators: [operator-policy@fixed]
install: [config]
steps:
  - apply: samples/policy.yaml
  - alongside:
      name: olm
      steps:
        - apply: samples/crd.yaml
        - patch:
            apiVersion: apiextensions.k8s.io/v1
            kind: CustomResourceDefinition
            name: registries.quay.example.com
            merge: {metadata: {labels: {operators.coreos.com/quay.default: ""}}}
        - wait: 12s
        # The installer overwrites the CRD from its manifest, then labels it again.
        - patch:
            apiVersion: apiextensions.k8s.io/v1
            kind: CustomResourceDefinition
            name: registries.quay.example.com
            merge: {metadata: {labels: null}}
        - wait: 1s
        - patch:
            apiVersion: apiextensions.k8s.io/v1
            kind: CustomResourceDefinition
            name: registries.quay.example.com
            merge: {metadata: {labels: {operators.coreos.com/quay.default: ""}}}
        - apply: samples/deployment.yaml
  - await:
      apiVersion: policy.open-cluster-management.io/v1beta1
      kind: OperatorPolicy
      metadata: {namespace: default, name: quay}
      status: {crds: RelevantCRDFound}
  - wait: 10s
  - consistently:
      for: 5s
      object:
        apiVersion: policy.open-cluster-management.io/v1beta1
        kind: OperatorPolicy
        metadata: {namespace: default, name: quay}
        status: {crds: RelevantCRDFound}
expect:
  violation: assert
  message: RelevantCRDNotFound
