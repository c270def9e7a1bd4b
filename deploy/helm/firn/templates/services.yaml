{{- range $name, $own := dict "id-gen" .Values.idGen "redirect" .Values.redirect "analytics" .Values.analytics }}
{{- $hasVolumes := dig "journal" "persistent" false $own }}
{{- $kind := ternary "StatefulSet" "Deployment" $hasVolumes }}
{{- $scaling := $own.autoscaling | default dict }}
---
apiVersion: apps/v1
kind: {{ $kind }}
metadata:
  {{- include "firn.metadata" (list $ $name) | nindent 2 }}
spec:
  {{- if not $scaling.enabled }}
  replicas: {{ $own.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "firn.selector" (list $ $name) | nindent 6 }}
  {{- if $hasVolumes }}
  serviceName: {{ include "firn.name" (list $ $name) }}
  podManagementPolicy: Parallel
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $own.journal.storageClass }}
        storageClassName: {{ . }}
        {{- end }}
        resources:
          requests: { storage: {{ $own.journal.size }} }
  {{- else }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  {{- end }}
  template:
    {{- include "firn.servicePod" (list $ $name $own) | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "firn.metadata" (list $ $name) | nindent 2 }}
spec:
  selector:
    {{- include "firn.selector" (list $ $name) | nindent 4 }}
  ports:
    - { name: http, port: 8080, targetPort: http }
    - { name: ops, port: 9090, targetPort: ops }
{{- if $scaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "firn.metadata" (list $ $name) | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: {{ $kind }}, name: {{ include "firn.name" (list $ $name) }} }
  minReplicas: {{ $scaling.minReplicas }}
  maxReplicas: {{ $scaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ $scaling.cpuPercent }} }
{{- end }}
{{- end }}
---
# Headless, because a gRPC client keeps one connection and must do its own balancing.
apiVersion: v1
kind: Service
metadata:
  {{- include "firn.metadata" (list $ "id-gen-grpc") | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "firn.selector" (list $ "id-gen") | nindent 4 }}
  ports:
    - { name: grpc, port: 50051, targetPort: grpc }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "firn.metadata" (list $ "redirect") | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "firn.selector" (list $ "redirect") | nindent 6 }}
