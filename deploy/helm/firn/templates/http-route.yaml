{{- if .Values.httpRoute.enabled }}
{{- if not .Values.httpRoute.parentRefs }}{{ fail "httpRoute.parentRefs must name a Gateway" }}{{ end }}
{{- /* A route holds at most 16 host names. The first route is the public URL's, which alone serves the API. */}}
{{- $groups := prepend (chunk 16 (without .Values.domains (include "firn.host" $))) (list (include "firn.host" $)) }}
{{- range $number, $hosts := $groups }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  {{- include "firn.metadata" (list $ (ternary "public" (print "domains-" $number) (eq $number 0))) | nindent 2 }}
spec:
  parentRefs: {{ toJson $.Values.httpRoute.parentRefs }}
  hostnames: {{ toJson $hosts }}
  rules:
    {{- if eq $number 0 }}
    {{- range $service, $paths := dict "analytics" (list "/api/v1/stats") "id-gen" (list "/api" "/app") }}
    - matches:
        {{- range $paths }}
        - path: { type: PathPrefix, value: {{ . }} }
        {{- end }}
      # Imports and exports stream for as long as they take.
      timeouts: { request: 0s }
      backendRefs:
        - { name: {{ include "firn.name" (list $ $service) }}, port: 8080 }
    {{- end }}
    {{- end }}
    {{- with include "firn.compatiblePaths" $ | fromJsonArray }}
    - matches:
        {{- range . }}
        {{- $words := splitList " " . }}
        - path: { type: {{ first $words | replace "Prefix" "PathPrefix" }}, value: {{ last $words }} }
        {{- end }}
      backendRefs:
        - { name: {{ include "firn.name" (list $ "id-gen") }}, port: 8080 }
    {{- end }}
    - matches:
        - path: { type: PathPrefix, value: / }
      backendRefs:
        - { name: {{ include "firn.name" (list $ "redirect") }}, port: 8080 }
{{- end }}
{{- end }}
