apiVersion: v1
kind: Namespace
metadata:
  name: mekiki
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# It has no rights in the cluster. A cloud's role for S3 is attached to it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: mekiki
