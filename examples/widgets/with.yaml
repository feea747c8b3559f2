# For `reconsim check --with with.yaml`.
remotes:
  - hosts: [api.widgets.test]
    collections: [{name: widgets, path: /widgets, ids: client}]
