{{- if .Values.ingress.enabled }}
{{- /* Traefik takes a prefix letter by letter, so a bare /app would catch the code `apple`. */}}
{{- $paths := dict
  "api" (list "Prefix /api/v1/stats analytics" "Exact /api id-gen" "Prefix /api/ id-gen" "Exact /app id-gen" "Prefix /app/ id-gen")
  "redirect" (list "Prefix / redirect") }}
{{- range include "firn.compatiblePaths" $ | fromJsonArray }}
{{- $_ := set $paths "compatible" (append (get $paths "compatible" | default list) (print . " id-gen")) }}
{{- end }}
{{- range $name, $paths := $paths }}
{{- $hosts := prepend (ternary list $.Values.domains (eq $name "api")) (include "firn.host" $) | uniq }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "firn.metadata" (list $ $name) | nindent 2 }}
  {{- with get $.Values.ingress.annotations (ternary "api" $name (eq $name "compatible")) }}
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
