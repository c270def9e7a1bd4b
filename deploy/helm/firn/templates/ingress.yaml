{{- if .Values.ingress.enabled }}
{{- /* Traefik takes a prefix letter by letter, so a bare /app would catch the code `apple`. */}}
{{- $paths := dict
  "api" (list "Prefix /api/v1/stats analytics" "Exact /api id-gen" "Prefix /api/ id-gen" "Exact /app id-gen" "Prefix /app/ id-gen")
  "redirect" (list "Prefix / redirect") }}
{{- range $name, $paths := $paths }}
{{- $hosts := prepend (ternary $.Values.domains list (eq $name "redirect")) (include "firn.host" $) | uniq }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "firn.metadata" (list $ $name) | nindent 2 }}
  {{- with get $.Values.ingress.annotations $name }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with $.Values.ingress.className }}
  ingressClassName: {{ . }}
  {{- end }}
  {{- with $.Values.ingress.tlsSecret }}
  tls:
    - { hosts: {{ toJson $hosts }}, secretName: {{ . }} }
  {{- end }}
  rules:
    {{- range $hosts }}
    - host: {{ . }}
      http:
        paths:
          {{- range $paths }}
          {{- $words := splitList " " . }}
          - path: {{ index $words 1 }}
            pathType: {{ first $words }}
            backend: { service: { name: {{ include "firn.name" (list $ (last $words)) }}, port: { name: http } } }
          {{- end }}
    {{- end }}
{{- end }}
{{- end }}
