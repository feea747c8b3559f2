apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: lifecycle
install:
- ../../../fixture/widgets.json
explore:
  namespace: samples
  samples:
  - apiVersion: example.com/v1
    kind: Widget
    metadata:
      name: widget-sample
    spec:
      size: 3
