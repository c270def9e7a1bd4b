apiVersion: v1
kind: Service
metadata:
  name: rabbitmq
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: rabbitmq }
  ports:
    - { name: amqp, port: 5672 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: rabbitmq
spec:
  serviceName: rabbitmq
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: rabbitmq }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 20Gi }
  template:
    metadata:
      labels: { app.kubernetes.io/name: rabbitmq, firn/role: backend }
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
        - name: rabbitmq
          image: rabbitmq:4.4.1
          # Mounting the volume can open the cookie to the group, and then Erlang refuses it.
          command: [sh, -c, "rm -f /var/lib/rabbitmq/.erlang.cookie && exec rabbitmq-server"]
          env:
            - { name: RABBITMQ_CONFIG_FILE, value: /secrets/rabbitmq.conf }
            # It would otherwise go by the node's memory, and be killed long before it blocks its publishers.
            - name: MEMORY_LIMIT
              valueFrom:
                resourceFieldRef: { resource: limits.memory }
            - name: RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS
              value: -rabbit total_memory_available_override_value $(MEMORY_LIMIT)
          resources:
            requests: { cpu: 200m, memory: 512Mi }
            limits: { memory: 1Gi }
          ports:
            - { name: amqp, containerPort: 5672 }
          readinessProbe:
            tcpSocket: { port: amqp }
            periodSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/rabbitmq }
            - { name: secrets, mountPath: /secrets, readOnly: true }
      volumes:
        - name: secrets
          secret:
            secretName: firn
            items: [{ key: rabbitmq.conf, path: rabbitmq.conf }]
