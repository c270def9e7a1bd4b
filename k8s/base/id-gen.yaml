apiVersion: apps/v1
kind: Deployment
metadata:
  name: id-gen
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: id-gen }
  template:
    metadata:
      labels: { app.kubernetes.io/name: id-gen }
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: id-gen }
      containers:
        - name: firn
          command: [firn-id-gen]
          env:
            - { name: FIRN_GRPC_LISTEN, value: "0.0.0.0:50051" }
          ports:
            - { name: grpc, containerPort: 50051 }
          resources:
            requests: { cpu: 200m, memory: 128Mi }
            limits: { memory: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: id-gen
spec:
  selector: { app.kubernetes.io/name: id-gen }
  ports:
    - { name: http, port: 8080, targetPort: http }
---
# Headless, because a gRPC client keeps one connection and must do its own balancing.
apiVersion: v1
kind: Service
metadata:
  name: id-gen-grpc
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: id-gen }
  ports:
    - { name: grpc, port: 50051, targetPort: grpc }
