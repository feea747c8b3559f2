# A hunt on four pods. The image is yours: Go, the project's source in /src with its
# modules downloaded, and reconsim on the PATH. docs/ci.md has a Dockerfile for it.
# When the Job has ended, run `reconsim merge /results/shard-*.json` where the volume is mounted.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: reconsim-results
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: reconsim-hunt
spec:
  completionMode: Indexed
  completions: 4 # Keep SHARDS, below, the same.
  parallelism: 4
  activeDeadlineSeconds: 3600
  # A shard that finds a bug does not stop the others, and is not run again.
  backoffLimitPerIndex: 1
  podFailurePolicy:
    rules:
      - action: Ignore # An evicted shard starts again.
        onPodConditions:
          - {type: DisruptionTarget, status: "True"}
      - action: FailIndex
        onExitCodes: {containerName: hunt, operator: In, values: [1, 2, 3]}
  template:
    spec:
      restartPolicy: Never
      # The simulator never talks to a cluster, this one included.
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: hunt
          image: my-operator-hunt:dev
          workingDir: /src
          # With exec, SIGTERM reaches the hunt, which then writes its results.
          command:
            - sh
            - -c
            - >-
              exec reconsim hunt test/sim/testdata --for 20m
              --seed "$SEED" --shard "$JOB_COMPLETION_INDEX/$SHARDS"
              --report "/results/shard-$JOB_COMPLETION_INDEX"
              --json > "/results/shard-$JOB_COMPLETION_INDEX.json"
          env:
            - {name: SHARDS, value: "4"}
            - {name: SEED, value: "1"}
            - {name: XDG_CACHE_HOME, value: /tmp}
          resources:
            # The hunt starts one worker for each core of the limit. Most of the memory is
            # for building the operator.
            requests: {cpu: "2", memory: 4Gi}
            limits: {cpu: "2", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: results, mountPath: /results}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: reconsim-results}
        - name: tmp
          emptyDir: {}
