# autoscaling.yaml sets the number of replicas.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cpu-worker
spec:
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels: { app.kubernetes.io/name: mekiki, app.kubernetes.io/component: cpu-worker }
  template:
    metadata:
      labels: { app.kubernetes.io/component: cpu-worker }
    spec:
      containers:
        - name: mekiki
          image: mekiki
          args: [worker, --queue=cpu]
          env:
            # The default would count the node's cores.
            - { name: MEKIKI_SLOTS, value: "3" }
            - name: MEKIKI_WEBHOOK_SECRET
              valueFrom:
                secretKeyRef: { name: webhook, key: MEKIKI_WEBHOOK_SECRET, optional: true }
          readinessProbe:
            httpGet: { path: /ready, port: metrics }
            timeoutSeconds: 5
          resources:
            # /tmp holds the originals that are being decoded, and the movie that is being made.
            requests: { cpu: "2", memory: 2Gi, ephemeral-storage: 20Gi }
            # One decoder process may take 4 GiB.
            limits: { memory: 8Gi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: cpu-worker
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: mekiki, app.kubernetes.io/component: cpu-worker }
