apiVersion: apps/v1
kind: Deployment
metadata:
  name: redirect
spec:
  # The autoscaler sets the number of replicas.
  selector:
    matchLabels: { app.kubernetes.io/name: redirect }
  template:
    metadata:
      labels: { app.kubernetes.io/name: redirect }
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: redirect }
      containers:
        - name: firn
          command: [firn-redirect]
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { memory: 512Mi }
---
apiVersion: v1
kind: Service
metadata:
  name: redirect
spec:
  selector: { app.kubernetes.io/name: redirect }
  ports:
    - { name: http, port: 8080, targetPort: http }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: redirect
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: redirect }
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
  behavior:
    # Slowly, since a pod that is removed while the broker is down takes its clicks with it.
    scaleDown:
      stabilizationWindowSeconds: 900
      policies:
        - { type: Pods, value: 1, periodSeconds: 300 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: redirect
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: redirect }
