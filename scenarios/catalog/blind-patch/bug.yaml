apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: blind-patch/bug
  description: >-
    Finalizers are merge-patched without a version check. One operator reads the list,
    another adds its finalizer, and the first writes its own list over it.
operators: [backups, disks@bug]
install: [config]
remotes:
  - hosts: [api.cloud.test]
    collections:
      - {name: disks, path: /disks, ids: client}
      - {name: backups, path: /backups, ids: client}
steps:
  - apply: samples/volume.yaml
  - settle: {}
expect:
  violation: no-lost-finalizer
  message: example.com/backups
