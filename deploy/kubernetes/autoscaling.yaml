# KEDA keeps one worker for each `targetQueueSize` waiting tasks, and reaches Temporal with the worker's
# own settings. The targets are small because an import keeps only five seconds' worth in flight.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: cpu-worker
spec:
  scaleTargetRef: { name: cpu-worker }
  # Never none: the schedules and the webhook run here. Two, so that they outlast a node's drain.
  minReplicaCount: 2
  maxReplicaCount: 10
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Just enough workers also leave no backlog, so they go one at a time.
        scaleDown:
          stabilizationWindowSeconds: 600
          policies: [{ type: Pods, value: 1, periodSeconds: 120 }]
  triggers:
    - type: temporal
      name: cpu
      metadata:
        taskQueue: mekiki-cpu
        queueTypes: workflow,activity
        targetQueueSize: "10"
        endpointFromEnv: MEKIKI_TEMPORAL_ADDRESS
        namespaceFromEnv: MEKIKI_TEMPORAL_NAMESPACE
        apiKeyFromEnv: MEKIKI_TEMPORAL_API_KEY
    - type: temporal
      name: render
      metadata:
        taskQueue: mekiki-render
        queueTypes: activity
        targetQueueSize: "5"
        endpointFromEnv: MEKIKI_TEMPORAL_ADDRESS
        namespaceFromEnv: MEKIKI_TEMPORAL_NAMESPACE
        apiKeyFromEnv: MEKIKI_TEMPORAL_API_KEY
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: gpu-worker
spec:
  scaleTargetRef: { name: gpu-worker }
  # From none, an upload would wait minutes for a node and the models.
  minReplicaCount: 1
  maxReplicaCount: 4
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          stabilizationWindowSeconds: 600
          policies: [{ type: Pods, value: 1, periodSeconds: 300 }]
  triggers:
    - type: temporal
      name: gpu
      metadata:
        taskQueue: mekiki-gpu
        queueTypes: activity
        targetQueueSize: "32"
        endpointFromEnv: MEKIKI_TEMPORAL_ADDRESS
        namespaceFromEnv: MEKIKI_TEMPORAL_NAMESPACE
        apiKeyFromEnv: MEKIKI_TEMPORAL_API_KEY
