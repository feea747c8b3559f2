apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: mechanics
  description: What the catalogue's failures do not need from a real control plane.
install: [install.yaml]
given: [dump.yaml]
script:
  - {hold: {actor: garbage-collector, action: collect ConfigMap default/a}, for: 7s}
  - {fault: webhook-down, at: {action: admit DELETE ConfigMap default/a at /protect}, for: 2s}
  - {fault: watch-break, as: expired, at: {action: deliver ADDED ConfigMap default/b}}
steps:
  - absent: {apiVersion: example.com/v1, kind: Widget, name: doomed}
  - assert: {apiVersion: v1, kind: ConfigMap, metadata: {name: old, uid: 22222222-2222-4222-8222-222222222222}, data: {age: old}}
  - apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}
  - apply: {apiVersion: example.com/v2, kind: Widget, metadata: {name: b}}
  - assert: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {age: young}}
  - delete: {apiVersion: example.com/v1, kind: Widget, name: a, propagation: Foreground}
  - absent: {apiVersion: v1, kind: ConfigMap, name: a}
  - delete: {apiVersion: example.com/v1, kind: Widget, name: b, propagation: Orphan}
  - assert: {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}
  - apply:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: gadgets.example.com}
      spec:
        group: example.com
        scope: Cluster
        names: {plural: gadgets, singular: gadget, kind: Gadget}
        versions:
          - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
  - apply: {apiVersion: example.com/v1, kind: Gadget, metadata: {name: g}}
  - delete: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: gadgets.example.com}
  - absent: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: gadgets.example.com}
