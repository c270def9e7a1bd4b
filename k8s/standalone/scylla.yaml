apiVersion: v1
kind: Service
metadata:
  name: scylla
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: scylla }
  ports:
    - { name: cql, port: 9042 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: scylla
spec:
  serviceName: scylla
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: scylla }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 20Gi }
  template:
    metadata:
      labels: { app.kubernetes.io/name: scylla, firn/role: backend }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: scylla
          image: scylladb/scylla:2026.2.5
          # The server itself, since the image's entry point writes under /etc.
          command:
            - /usr/bin/scylla
            - --options-file=/etc/scylla/scylla.yaml
            - --log-to-stdout=1
            - --developer-mode=1
            - --overprovisioned
            - --smp=1
            - --memory=1G
            - --reserve-memory=256M
            - --commitlog-sync=batch
            - --listen-address=$(POD_IP)
            - --rpc-address=$(POD_IP)
            - --seed-provider-parameters=seeds=$(POD_IP)
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: { fieldPath: status.podIP }
          resources:
            requests: { cpu: 500m, memory: 2Gi }
            limits: { memory: 3Gi }
          ports:
            - { name: cql, containerPort: 9042 }
          readinessProbe:
            tcpSocket: { port: cql }
            periodSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/scylla }
