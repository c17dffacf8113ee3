# A patch for the three roles and the migration.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-pod
spec:
  template:
    metadata:
      labels: { app.kubernetes.io/name: mekiki }
    spec:
      serviceAccountName: mekiki
      automountServiceAccountToken: false
      # A Service named mekiki would otherwise set MEKIKI_PORT.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: mekiki
          envFrom:
            - configMapRef: { name: settings }
            - secretRef: { name: services }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
