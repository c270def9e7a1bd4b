# Generated: see values.yaml.
---
# Nothing of Firn's is reached, or reaches out, except as a policy allows.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: only-dns
  labels:
    app.kubernetes.io/name: only-dns
    app.kubernetes.io/part-of: firn
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/part-of: firn
  policyTypes: [Ingress, Egress]
  egress:
    - ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
---
# Label a namespace to let it in: `kubectl label namespace traefik firn/http=allowed`.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-services
  labels:
    app.kubernetes.io/name: to-services
    app.kubernetes.io/part-of: firn
spec:
  podSelector:
    matchLabels:
      firn/role: service
  policyTypes: [Ingress]
  ingress:
    - from: [{ namespaceSelector: { matchLabels: { firn/http: allowed } } }]
      ports: [{ port: http }]
    - from: [{ namespaceSelector: { matchLabels: { firn/grpc: allowed } } }]
      ports: [{ port: grpc }]
    - from: [{ namespaceSelector: { matchLabels: { firn/metrics: allowed } } }]
      ports: [{ port: ops }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-backends
  labels:
    app.kubernetes.io/name: to-backends
    app.kubernetes.io/part-of: firn
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/part-of: firn
    matchExpressions:
      - { key: app.kubernetes.io/name, operator: In, values: [id-gen, redirect, analytics, migrate, backup] }
  policyTypes: [Egress]
  egress:
    - ports:
        # CQL, plain and with TLS, and ScyllaDB's shard-aware twins of the two.
        - port: 9042
        - port: 9142
        - port: 19042
        - port: 19142
        # AMQP, plain and with TLS.
        - port: 5672
        - port: 5671
        # etcd and OTLP.
        - port: 2379
        - port: 4318
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: redirect
  labels:
    app.kubernetes.io/name: redirect
    app.kubernetes.io/part-of: firn
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: redirect
---
apiVersion: v1
kind: Service
metadata:
  name: analytics
  labels:
    app.kubernetes.io/name: analytics
    app.kubernetes.io/part-of: firn
spec:
  selector:
    app.kubernetes.io/name: analytics
  ports:
    - { name: http, port: 8080, targetPort: http }
    - { name: ops, port: 9090, targetPort: ops }
---
apiVersion: v1
kind: Service
metadata:
  name: id-gen
  labels:
    app.kubernetes.io/name: id-gen
    app.kubernetes.io/part-of: firn
spec:
  selector:
    app.kubernetes.io/name: id-gen
  ports:
    - { name: http, port: 8080, targetPort: http }
    - { name: ops, port: 9090, targetPort: ops }
---
apiVersion: v1
kind: Service
metadata:
  name: redirect
  labels:
    app.kubernetes.io/name: redirect
    app.kubernetes.io/part-of: firn
spec:
  selector:
    app.kubernetes.io/name: redirect
  ports:
    - { name: http, port: 8080, targetPort: http }
    - { name: ops, port: 9090, targetPort: ops }
---
# Headless, because a gRPC client keeps one connection and must do its own balancing.
apiVersion: v1
kind: Service
metadata:
  name: id-gen-grpc
  labels:
    app.kubernetes.io/name: id-gen-grpc
    app.kubernetes.io/part-of: firn
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: id-gen
  ports:
    - { name: grpc, port: 50051, targetPort: grpc }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: analytics
  labels:
    app.kubernetes.io/name: analytics
    app.kubernetes.io/part-of: firn
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: analytics
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      labels:
        app.kubernetes.io/name: analytics
        app.kubernetes.io/part-of: firn
        firn/role: service
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      terminationGracePeriodSeconds: 60
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: analytics
      containers:
        - name: firn
          image: "firn:0.1.0"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          envFrom:
            - configMapRef: { name: firn }
          env:
            - name: FIRN_STORE
              valueFrom:
                secretKeyRef: { name: firn, key: store.url, optional: true }
            - { name: FIRN_ADMIN_KEY_FILE, value: /secrets/admin.key }
            - { name: FIRN_BROKER_FILE, value: /secrets/broker.url }
          command: [firn-analytics]
          ports:
            - { name: http, containerPort: 8080 }
            - { name: ops, containerPort: 9090 }
          resources: {"limits":{"memory":"1Gi"},"requests":{"cpu":"200m","memory":"256Mi"}}
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 3
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /healthz, port: ops }
            periodSeconds: 10
            timeoutSeconds: 5
          volumeMounts:
            - { name: secrets, mountPath: /secrets, readOnly: true }
            - { name: data, mountPath: /var/lib/firn }
      volumes:
        - name: secrets
          secret: { secretName: firn, defaultMode: 0440 }
        - name: data
          emptyDir: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: id-gen
  labels:
    app.kubernetes.io/name: id-gen
    app.kubernetes.io/part-of: firn
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: id-gen
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      labels:
        app.kubernetes.io/name: id-gen
        app.kubernetes.io/part-of: firn
        firn/role: service
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      terminationGracePeriodSeconds: 60
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: id-gen
      containers:
        - name: firn
          image: "firn:0.1.0"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          envFrom:
            - configMapRef: { name: firn }
          env:
            - name: FIRN_STORE
              valueFrom:
                secretKeyRef: { name: firn, key: store.url, optional: true }
            - { name: FIRN_ADMIN_KEY_FILE, value: /secrets/admin.key }
            - { name: FIRN_BROKER_FILE, value: /secrets/broker.url }
            - { name: FIRN_GRPC_LISTEN, value: "0.0.0.0:50051" }
          command: [firn-id-gen]
          ports:
            - { name: http, containerPort: 8080 }
            - { name: ops, containerPort: 9090 }
            - { name: grpc, containerPort: 50051 }
          resources: {"limits":{"memory":"1Gi"},"requests":{"cpu":"200m","memory":"128Mi"}}
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 3
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /healthz, port: ops }
            periodSeconds: 10
            timeoutSeconds: 5
          volumeMounts:
            - { name: secrets, mountPath: /secrets, readOnly: true }
            - { name: data, mountPath: /var/lib/firn }
      volumes:
        - name: secrets
          secret: { secretName: firn, defaultMode: 0440 }
        - name: data
          emptyDir: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: redirect
  labels:
    app.kubernetes.io/name: redirect
    app.kubernetes.io/part-of: firn
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: redirect
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      labels:
        app.kubernetes.io/name: redirect
        app.kubernetes.io/part-of: firn
        firn/role: service
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      terminationGracePeriodSeconds: 600
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: redirect
      containers:
        - name: firn
          image: "firn:0.1.0"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          envFrom:
            - configMapRef: { name: firn }
          env:
            - name: FIRN_STORE
              valueFrom:
                secretKeyRef: { name: firn, key: store.url, optional: true }
            - { name: FIRN_ADMIN_KEY_FILE, value: /secrets/admin.key }
            - { name: FIRN_BROKER_FILE, value: /secrets/broker.url }
            - { name: FIRN_SHIP_TIMEOUT, value: 600s }
            - { name: FIRN_KEEP_ALIVE, value: 0s }
          command: [firn-redirect]
          ports:
            - { name: http, containerPort: 8080 }
            - { name: ops, containerPort: 9090 }
          resources: {"limits":{"memory":"512Mi"},"requests":{"cpu":"500m","memory":"256Mi"}}
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 3
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /healthz, port: ops }
            periodSeconds: 10
            timeoutSeconds: 5
          volumeMounts:
            - { name: secrets, mountPath: /secrets, readOnly: true }
            - { name: data, mountPath: /var/lib/firn }
      volumes:
        - name: secrets
          secret: { secretName: firn, defaultMode: 0440 }
        - name: data
          emptyDir: {}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: redirect
  labels:
    app.kubernetes.io/name: redirect
    app.kubernetes.io/part-of: firn
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: redirect }
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  labels:
    app.kubernetes.io/name: migrate
    app.kubernetes.io/part-of: firn
spec:
  # A Job cannot be changed, so it must be gone before the next version is applied.
  ttlSecondsAfterFinished: 10
  backoffLimit: 4
  template:
    metadata:
      labels:
        app.kubernetes.io/name: migrate
        app.kubernetes.io/part-of: firn
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: firn
          image: "firn:0.1.0"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          envFrom:
            - configMapRef: { name: firn }
          env:
            - name: FIRN_STORE
              valueFrom:
                secretKeyRef: { name: firn, key: store.url, optional: true }
          command: [firn, migrate, --wait, 10m]
          resources:
            requests: { cpu: 50m, memory: 32Mi }
            limits: { memory: 128Mi }
          volumeMounts:
            - { name: secrets, mountPath: /secrets, readOnly: true }
      volumes:
        - name: secrets
          secret: { secretName: firn, defaultMode: 0440 }
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: api
  labels:
    app.kubernetes.io/name: api
    app.kubernetes.io/part-of: firn
  annotations:
    nginx.ingress.kubernetes.io/enable-access-log: "false"
    nginx.ingress.kubernetes.io/proxy-body-size: "0"
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
spec:
  tls:
    - { hosts: ["go.example.com"], secretName: firn-tls }
  rules:
    - host: go.example.com
      http:
        paths:
          - path: /api/v1/stats
            pathType: Prefix
            backend: { service: { name: analytics, port: { name: http } } }
          - path: /api
            pathType: Exact
            backend: { service: { name: id-gen, port: { name: http } } }
          - path: /api/
            pathType: Prefix
            backend: { service: { name: id-gen, port: { name: http } } }
          - path: /app
            pathType: Exact
            backend: { service: { name: id-gen, port: { name: http } } }
          - path: /app/
            pathType: Prefix
            backend: { service: { name: id-gen, port: { name: http } } }
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: redirect
  labels:
    app.kubernetes.io/name: redirect
    app.kubernetes.io/part-of: firn
  annotations:
    nginx.ingress.kubernetes.io/enable-access-log: "false"
    nginx.ingress.kubernetes.io/proxy-buffer-size: 32k
    nginx.ingress.kubernetes.io/proxy-busy-buffers-size: 32k
    nginx.ingress.kubernetes.io/proxy-next-upstream: "off"
spec:
  tls:
    - { hosts: ["go.example.com"], secretName: firn-tls }
  rules:
    - host: go.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: { service: { name: redirect, port: { name: http } } }
