apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: event-storm/bug
  description: >-
    An undecodable template gets two status entries. Its error lands in the second and
    the template controller looks in the first, so each Event causes a status write and
    each status write an Event.
operators: [policies@event-storm]
install: [config]
steps:
  - apply: samples/undecodable.yaml
expect:
  violation: settles
