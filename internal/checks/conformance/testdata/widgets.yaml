# The custom resource of the differential test.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, singular: widget, kind: Widget}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: &subresources
        status: {}
        scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.replicas}
      schema: &schema
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              default: {}
              properties:
                size: {type: integer, default: 1, maximum: 3}
                color:
                  type: string
                  x-kubernetes-validations:
                    - {rule: "oldSelf != 'black' || self == 'black'", message: color is immutable once black}
                tags:
                  type: array
                  items: {type: string}
                parts:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      weight: {type: integer}
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
    - name: v2
      served: true
      storage: false
      subresources: *subresources
      schema: *schema
