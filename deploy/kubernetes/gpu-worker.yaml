# autoscaling.yaml sets the number of replicas.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gpu-worker
spec:
  # There may be no spare GPU for a new pod until an old one has gone.
  strategy:
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
  progressDeadlineSeconds: 1800
  selector:
    matchLabels: { app.kubernetes.io/name: mekiki, app.kubernetes.io/component: gpu-worker }
  template:
    metadata:
      labels: { app.kubernetes.io/component: gpu-worker }
    spec:
      # The label of NVIDIA's GPU Operator.
      nodeSelector: { nvidia.com/gpu.present: "true" }
      tolerations: [{ key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }]
      containers:
        - name: mekiki
          image: mekiki-cuda
          args: [worker, --queue=gpu]
          env:
            # Enough at once to fill batches.
            - { name: MEKIKI_SLOTS, value: "32" }
            - { name: MEKIKI_HEALTH_FILE, value: /tmp/healthy }
          # The file appears once the models are downloaded and loaded, so a rollout waits for that.
          startupProbe:
            exec:
              command: [test, -e, /tmp/healthy]
            periodSeconds: 5
            failureThreshold: 180
          readinessProbe:
            httpGet: { path: /ready, port: metrics }
            timeoutSeconds: 5
          resources:
            requests: { cpu: "3", memory: 4Gi }
            limits: { memory: 8Gi, nvidia.com/gpu: 1 }
          volumeMounts: [{ name: cache, mountPath: /var/cache/mekiki }]
      volumes: [{ name: cache, emptyDir: {} }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gpu-worker
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: mekiki, app.kubernetes.io/component: gpu-worker }
