apiVersion: other.example.com/v1
kind: Stranger
metadata:
  name: stranger
