apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  version: v1
  names: {kind: Widget, plural: widgets}
  subresources: {status: {}}
  additionalPrinterColumns: [{name: Size, type: integer, JSONPath: .spec.size}]
  validation:
    openAPIV3Schema:
      properties:
        metadata: {type: object, properties: {labels: {type: object}}}
        spec:
          oneOf: [{type: object}]
          properties:
            size: {type: integer}
            port: {anyOf: [{type: string}, {type: integer}]}
            tags: {type: array, uniqueItems: true}
            parts:
              x-kubernetes-list-type: map
              x-kubernetes-list-map-keys: [name]
              items: {properties: {name: {type: string}}}
status: {acceptedNames: {kind: "", plural: ""}, conditions: [], storedVersions: []}
---
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.k8s.io}
spec:
  group: example.k8s.io
  versions: [{name: v1, served: true, storage: true}, {name: v2, served: true, storage: false}]
  names: {kind: Gadget, plural: gadgets}
  conversion:
    strategy: Webhook
    webhookClientConfig: {caBundle: \n, service: {namespace: default, name: hooks}}
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: ValidatingWebhookConfiguration
metadata: {name: hooks}
webhooks:
  - name: widgets.example.com
    clientConfig: {caBundle: Cg==, service: {namespace: default, name: hooks}}
    rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}]
---
apiVersion: rbac.authorization.k8s.io/v1beta1
kind: ClusterRoleBinding
metadata: {name: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: shop}
subjects: [{kind: ServiceAccount, name: shop, namespace: default}]
---
apiVersion: extensions/v1beta1
kind: Deployment
metadata: {name: shop}
spec:
  template:
    metadata: {labels: {app: shop}}
    spec: {containers: [{name: shop, image: shop}]}
---
apiVersion: extensions/v1beta1
kind: Ingress
metadata: {name: shop}
spec:
  backend: {serviceName: shop, servicePort: http}
  rules: [{http: {paths: [{backend: {serviceName: shop, servicePort: 80}}]}}]
---
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: shop}
spec: {minAvailable: 1, selector: {matchLabels: {app: shop}}}
