apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: blind-patch/fixed
  description: >-
    The patch carries the version that was read, so a stale one is refused.
operators: [backups, disks@fixed]
install: [config]
remotes:
  - hosts: [api.cloud.test]
    collections:
      - {name: disks, path: /disks, ids: client}
      - {name: backups, path: /backups, ids: client}
steps:
  - apply: samples/volume.yaml
  - settle: {}
