# mekiki's roles, against outside Postgres, Temporal and S3. An overlay names them and the images: see
# docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: mekiki

resources:
  - namespace.yaml
  - network-policy.yaml
  - migrate.yaml
  - api.yaml
  - cpu-worker.yaml
  - gpu-worker.yaml
  - autoscaling.yaml

patches:
  - path: every-pod.yaml
    target: { kind: Deployment|Job }
  - path: every-role.yaml
    target: { kind: Deployment }

configMapGenerator:
  - name: settings
    literals:
      - MEKIKI_METRICS_LISTEN=0.0.0.0:7681
