{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "firn.metadata" (list $ "metrics") | nindent 2 }}
    {{- range $name, $value := .Values.serviceMonitor.labels }}
    {{ $name }}: {{ quote $value }}
    {{- end }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/part-of: firn
      {{- include "firn.instance" $ | replace "\n" "\n      " }}
  endpoints:
    - { port: ops, interval: {{ .Values.serviceMonitor.interval }} }
{{- end }}
