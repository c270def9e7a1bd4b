apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  # A Job cannot be changed, so it must be gone before the next version is applied.
  ttlSecondsAfterFinished: 300
  backoffLimit: 4
  template:
    metadata:
      labels: { app.kubernetes.io/name: migrate }
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: firn
          image: firn
          command: [firn, migrate, --wait, 10m]
          envFrom:
            - configMapRef: { name: firn }
          env:
            - name: FIRN_STORE
              valueFrom:
                secretKeyRef: { name: firn, key: store.url, optional: true }
          resources:
            requests: { cpu: 50m, memory: 32Mi }
            limits: { memory: 128Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: secrets, mountPath: /secrets, readOnly: true }
      volumes:
        # For the store's certificate authority, if its address names one.
        - name: secrets
          secret: { secretName: firn }
