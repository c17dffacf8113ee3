# Nothing reaches mekiki but from a namespace that is labelled for it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: mekiki
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: mekiki }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: http }]
      from:
        - namespaceSelector:
            matchLabels: { mekiki/client: "true" }
    - ports: [{ port: metrics }]
      from:
        - namespaceSelector:
            matchLabels: { mekiki/monitoring: "true" }
