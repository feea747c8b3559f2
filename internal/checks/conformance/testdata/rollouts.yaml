# What real controllers made of these is in rollouts.recorded.yaml.
- name: deployment-rolls
  objects:
    - path: &deployments apis/apps/v1/@/deployments
      body:
        metadata: {name: web}
        spec: &three
          replicas: 3
          selector: &selector {matchLabels: {app: web}}
          template: &template
            metadata: {labels: {app: web}}
            spec: {containers: [{name: c, image: "i:1", ports: [{name: http, containerPort: 8080}]}]}
  edits:
    - &second {spec: {template: {spec: {containers: [{name: c, image: "i:2"}]}}}}
    - {spec: {template: *template}}
- name: deployment-scales
  objects: [{path: *deployments, body: {metadata: {name: web}, spec: *three}}]
  edits: [{metadata: {annotations: null}}, {metadata: {annotations: {note: kept}}}, {spec: {replicas: 0}}, {spec: {replicas: 2}}]
- name: deployment-without-surge
  objects: [{path: *deployments, body: {metadata: {name: web}, spec: {<<: *three, strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}}}]
  edits: [*second]
- name: deployment-recreates
  objects: [{path: *deployments, body: {metadata: {name: web}, spec: {<<: *three, revisionHistoryLimit: 0, strategy: {type: Recreate}}}}]
  edits: [*second]
- name: deployment-not-yet-available
  objects: [{path: *deployments, body: {metadata: {name: web}, spec: {<<: *three, minReadySeconds: 500}}}]
- name: deployment-pauses
  objects: [{path: *deployments, body: {metadata: {name: web}, spec: {selector: *selector, template: *template}}}]
  edits: [{spec: {paused: true}}, *second, {spec: {replicas: 2}}, {spec: {paused: false}}]
- name: service-and-budget
  objects:
    - {path: *deployments, body: {metadata: {name: web}, spec: *three}}
    - {path: api/v1/@/services, body: {metadata: {name: web, labels: {tier: front}}, spec: {selector: {app: web}, ports: [{name: web, port: 80, targetPort: http}]}}}
    - {path: &budgets apis/policy/v1/@/poddisruptionbudgets, body: {metadata: {name: most}, spec: {selector: *selector, maxUnavailable: 50%}}}
  edits: [{spec: {replicas: 1}}, {spec: {replicas: 0}}]
- name: statefulset-rolls
  objects: [{path: &statefulsets apis/apps/v1/@/statefulsets, body: {metadata: {name: db}, spec: {<<: *three, serviceName: peers}}}]
  edits: [*second, {spec: {template: *template}}, {spec: {replicas: 0}}]
- name: statefulset-on-delete
  objects:
    - {path: *statefulsets, body: {metadata: {name: db}, spec: {<<: *three, updateStrategy: {type: OnDelete}}}}
    - {path: *budgets, body: {metadata: {name: least}, spec: {selector: *selector, minAvailable: 3}}}
  edits: [*second, {spec: {replicas: 4}}]
- name: statefulset-partition
  objects:
    - path: *statefulsets
      body: {metadata: {name: db}, spec: {<<: *three, podManagementPolicy: Parallel, ordinals: {start: 1}, updateStrategy: {rollingUpdate: {partition: 2}}}}
  edits: [*second, {spec: {updateStrategy: {rollingUpdate: {partition: 0}}}}]
- name: statefulset-claims
  objects:
    - path: *statefulsets
      body:
        metadata: {name: db}
        spec:
          <<: *three
          volumeClaimTemplates: [{metadata: {name: data, labels: {for: data}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
  edits:
    - {spec: {replicas: 2}}
    - {spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}}}
    - {spec: {replicas: 1}}
- name: daemonset-rolls
  objects: [{path: apis/apps/v1/@/daemonsets, body: {metadata: {name: agent}, spec: {selector: *selector, template: *template}}}]
  edits: [*second, {spec: {template: {spec: {nodeSelector: {kubernetes.io/hostname: reconsim-2}}}}}]
- name: job-completes
  objects:
    - path: &jobs apis/batch/v1/@/jobs
      body: {metadata: {name: work}, spec: {completions: 2, template: &once {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}
- name: job-resumes
  objects: [{path: *jobs, body: {metadata: {name: work}, spec: {suspend: true, completions: 3, completionMode: Indexed, template: *once}}}]
  edits: [{spec: {suspend: false}}, {spec: {ttlSecondsAfterFinished: 0}}]
