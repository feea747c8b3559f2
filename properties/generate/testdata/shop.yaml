apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: shop
operators: [widgets@v1]
install:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgets.example.com}
    spec:
      group: example.com
      names: {kind: Widget, plural: widgets}
      scope: Namespaced
      versions:
        - name: v1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec:
                  type: object
                  properties:
                    replicas: {type: integer, minimum: 2, maximum: 4, exclusiveMaximum: true}
                    weight: {type: integer, multipleOf: 5, default: 10}
                    workers: {type: integer, maximum: 6}
                    image: {type: string}
                    verbose: {type: boolean}
                    colour: {type: string, enum: [red, green]}
                    interval: {type: string, pattern: '^[0-9]+m$'}
                    description: {type: string, maxLength: 6}
                    tags: {type: object, additionalProperties: {type: string}}
                    alerts:
                      type: array
                      minItems: 2
                      items:
                        type: object
                        properties:
                          threshold: {type: number, maximum: 1.5}
                    paused: {type: boolean}
                    deletionPolicy: {type: string, enum: [Delete, Orphan]}
                    policyID: {type: integer}
                    parent: {type: string}
                    dashboard: {type: string}
                    note: {type: string, format: date}
                    secretRef:
                      type: object
                      properties:
                        name: {type: string}
                        optional: {type: boolean}
explore:
  namespace: shop
  upgrades: [widgets@v2, widgets@v3]
  samples:
    - apiVersion: example.com/v1
      kind: Widget
      metadata: {name: first, labels: {tier: gold}}
      spec:
        replicas: 2
        workers: 2
        image: shop:1.9
        verbose: false
        colour: red
        interval: 5m
        tags: {team: a}
        alerts: [{threshold: 0.5}, {threshold: 1.5}]
        paused: false
        deletionPolicy: Delete
        policyID: 7
        dashboard: '{"panels": []}'
        note: "2024-01-02"
        secretRef: {name: token, optional: false}
    - {apiVersion: example.com/v1, kind: Widget, metadata: {name: second}, spec: {parent: first}}
    - {apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {key: hunter2}}
