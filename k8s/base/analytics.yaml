apiVersion: apps/v1
kind: Deployment
metadata:
  name: analytics
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: analytics }
  template:
    metadata:
      labels: { app.kubernetes.io/name: analytics }
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: analytics }
      containers:
        - name: firn
          command: [firn-analytics]
          resources:
            requests: { cpu: 200m, memory: 256Mi }
            limits: { memory: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: analytics
spec:
  selector: { app.kubernetes.io/name: analytics }
  ports:
    - { name: http, port: 8080, targetPort: http }
