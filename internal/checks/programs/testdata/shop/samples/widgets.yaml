{apiVersion: example.com/v1, kind: Widget, metadata: {name: forbidden}, spec: {size: 1}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: small}, spec: {size: 2}}
