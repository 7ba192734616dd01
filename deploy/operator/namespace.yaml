apiVersion: v1
kind: Namespace
metadata:
  name: gatewright
  labels:
    pod-security.kubernetes.io/enforce: restricted
