# What the pods of all three services have in common. It is merged into each Deployment.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      labels: { firn/role: service }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9090" }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The drain delay, the last requests, and then the last clicks.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: firn
          image: firn
          ports:
            - { name: http, containerPort: 8080 }
            - { name: ops, containerPort: 9090 }
          envFrom:
            - configMapRef: { name: firn }
          env:
            - name: FIRN_ADMIN_KEY_FILE
              value: /secrets/admin.key
            - name: FIRN_BROKER_FILE
              value: /secrets/broker.url
            # A store address that holds a password goes in the Secret, and overrides the ConfigMap's.
            - name: FIRN_STORE
              valueFrom:
                secretKeyRef: { name: firn, key: store.url, optional: true }
          # Neither probe fails when the store or the broker is lost later: cached links must go on redirecting.
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 3
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /healthz, port: ops }
            periodSeconds: 10
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: secrets, mountPath: /secrets, readOnly: true }
            - { name: data, mountPath: /var/lib/firn }
      volumes:
        - name: secrets
          secret: { secretName: firn, defaultMode: 0440 }
        # Redirect's click journal, and the files that id-gen is importing. It outlives a container, but not its pod.
        - name: data
          emptyDir: {}
