apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: everything
  description: Uses every field and every step.
operators:
  - widgets@v1
  - {name: gadgets, serviceAccount: system/gadgets, leaderElection: true}
install:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
given:
  - {apiVersion: v1, kind: Secret, metadata: {name: old}, data: {key: ZnJvbS1hLWR1bXA=}}
remotes:
  - hosts: [api.widgets.test]
    collections:
      - {name: widgets, path: /widgets, pageSize: 2, readLag: 1s}
    rateLimit: {requests: 10, per: 1s}
faults: [crash, api-error]
runs: 7
within: 10m
steps:
  - apply:
      - {apiVersion: example.com/v1, kind: Widget, metadata: {namespace: shop, name: a}, spec: {size: 1, ratio: 0.5, word: "no"}}
      - apiVersion: v1
        kind: Secret
        metadata:
          name: token
          annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"stringData":{"key":"hunter-one"}}'}
        stringData: {key: hunter-one}
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {key: hunter-two}, data: {other: aHVudGVyLXRocmVl}}
  - patch: {apiVersion: v1, kind: Secret, name: token, strategic: {stringData: {key: hunter-four}}}
  - patch: {apiVersion: v1, kind: Secret, name: token, json: [{op: add, path: /stringData, value: {key: hunter-five}}]}
    optional: true
  - install: {apiVersion: v1, kind: ConfigMap, metadata: {generateName: settings-}}
  - patch: {apiVersion: example.com/v1, kind: Widget, namespace: shop, name: a, subresource: status, merge: {status: {size: null}}}
    refused: denied the request
  - settle: {}
  - wait: 1h30m
  - assert: {apiVersion: example.com/v1, kind: Widget, metadata: {namespace: shop, name: a, finalizers: []}, status: null}
  - await: {apiVersion: v1, kind: Pod, metadata: {name: a-*}}
  - consistently: {for: 5s, object: {apiVersion: v1, kind: Pod, metadata: {name: a-*}}}
  - restart: widgets
  - restart: {}
  - upgrade: widgets@1.10
  - remote:
      method: POST
      url: https://api.widgets.test/widgets?api_key=hunter-six
      headers: {Api-Key: hunter-seven, Content-Type: application/json}
      body: {name: a}
  - workload: {kind: Job, name: a-*, outcome: fail}
  - tamper: {do: edit, pick: 3}
  - timer: {}
    unusual: true
  - alongside:
      name: olm
      steps:
        - uninstall: gadgets
        - apply: {apiVersion: v1, kind: Secret, metadata: {name: inner}, stringData: {key: hunter-eight}}
  - delete: {apiVersion: example.com/v1, kind: Widget, namespace: shop, name: a, propagation: Foreground}
  - absent: {apiVersion: example.com/v1, kind: Widget, namespace: shop, name: a}
explore:
  samples: [{apiVersion: example.com/v1, kind: Widget, metadata: {name: b}}]
  namespace: samples
  upgrades: [widgets@v3]
  maxSteps: 3
script:
  - {fault: remote-error, as: 500-after, at: {actor: widgets/*, action: POST api.widgets.test/widgets, nth: 2}, for: 5s}
  - {fault: api-error, as: 429, at: {action: list Widget}}
  - {fault: crash, at: {action: update Widget shop/a}}
  - {hold: {actor: "widgets/watch:Widget"}, until: {actor: user, action: delete *}}
  - {hold: {actor: garbage-collector, nth: 11}, for: 5s}
  - {early: {action: delete Widget shop/a}, after: {action: reconcile shop/a}}
  - {lag: 1.1s}
rules:
  - {name: small, kind: Widget, always: self.spec.size < 10}
  - {name: sized, kind: Widget, eventually: has(self.status.size)}
sameOutcome: true
waive:
  - {property: no-leaks, kind: Pod, name: a, message: left behind, reason: kept on purpose}
  - {property: custom/billing, reason: not yet}
expect: {violation: small, message: size}
