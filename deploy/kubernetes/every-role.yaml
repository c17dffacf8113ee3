# A patch for the API and both workers.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-role
spec:
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7681"
    spec:
      # A role drains for up to 25 s, and the API first waits 5.
      terminationGracePeriodSeconds: 35
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: mekiki }
          matchLabelKeys: [app.kubernetes.io/component]
      containers:
        - name: mekiki
          ports: [{ name: metrics, containerPort: 7681 }]
          # It asks nothing of Postgres, Temporal or S3, whose outage no restart would mend.
          livenessProbe:
            httpGet: { path: /live, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          volumeMounts: [{ name: tmp, mountPath: /tmp }]
      volumes: [{ name: tmp, emptyDir: {} }]
