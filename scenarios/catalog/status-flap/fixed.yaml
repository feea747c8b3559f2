apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: status-flap/fixed
  description: >-
    The check first waits until the Deployment is available, which ends the install.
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
        - wait: 1s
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
      status: {deployments: DeploymentsAvailable}
  - consistently:
      for: 5s
      object:
        apiVersion: policy.open-cluster-management.io/v1beta1
        kind: OperatorPolicy
        metadata: {namespace: default, name: quay}
        status: {crds: RelevantCRDFound}
