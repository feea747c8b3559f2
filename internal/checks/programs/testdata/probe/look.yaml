apiVersion: reconsim/v1
kind: Scenario
metadata: {name: look}
programs:
  - {name: probe, main: ., deployment: ops/probe, container: probe, args: [--last], env: {ADDED: "yes", REGION: eu}}
faults: none
runs: 2
install:
  - {apiVersion: v1, kind: Secret, metadata: {name: login, namespace: ops}, stringData: {password: swordfish, token: opensesame}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: ops}, data: {colour: green, file: "depth: 3"}}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: probe, namespace: ops}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
    subjects: [{kind: ServiceAccount, name: probe, namespace: ops}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: probe, namespace: ops}
    spec:
      selector: {matchLabels: {app: probe}}
      template:
        metadata: {labels: {app: probe}}
        spec:
          serviceAccountName: probe
          containers:
            - {name: proxy, image: proxy, args: [--wrong]}
            - name: probe
              image: probe
              command: [/bin/probe, look]
              args: [--in=$(NAMESPACE), $$(NAMESPACE)]
              workingDir: /srv
              resources: {limits: {memory: 64Mi}}
              envFrom: [{prefix: APP_, configMapRef: {name: settings}}]
              env:
                - {name: REGION, value: us}
                - {name: GREETING, value: hello $(REGION)}
                - {name: TOKEN, valueFrom: {secretKeyRef: {name: login, key: token}}}
                - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
                - {name: MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
              volumeMounts:
                - {name: login, mountPath: /etc/login}
                - {name: settings, mountPath: /srv/settings.yaml, subPath: file}
                - {name: tls, mountPath: /etc/tls}
          volumes:
            - {name: login, secret: {secretName: login}}
            - {name: settings, configMap: {name: settings}}
            - {name: tls, secret: {secretName: issued-by-another}}
steps:
  - settle: {}
  - restart: probe
  - assert:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: report, namespace: ops}
      data:
        args: /bin/probe look --in=ops $(NAMESPACE) --last
        dir: /srv
        lives: "1"
        left: missing
        password: swordfish
        settings: "depth: 3"
        certificate: "-----BEGIN"
        REGION: eu
        GREETING: hello eu
        TOKEN: opensesame
        NAMESPACE: ops
        MEMORY: "64"
        APP_colour: green
        ADDED: "yes"
        KUBECONFIG: ""
