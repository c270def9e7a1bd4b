{{- /* Each of these takes (list $ "redirect"), or another part of Firn. */ -}}

{{- define "firn.name" -}}
{{- $ := first . -}}
{{- if not $.Values.plainNames }}{{ $.Release.Name | trunc 40 | trimSuffix "-" }}-{{ end }}{{ last . -}}
{{- end }}

{{- define "firn.selector" -}}
{{- $ := first . -}}
app.kubernetes.io/name: {{ last . }}
{{- include "firn.instance" $ }}
{{- end }}

{{- define "firn.labels" -}}
{{ include "firn.selector" . }}
app.kubernetes.io/part-of: firn
{{- end }}

{{- define "firn.metadata" -}}
name: {{ include "firn.name" . }}
labels:
  {{- include "firn.labels" . | nindent 2 }}
{{- end }}

{{- /* These take the root. */ -}}

{{- define "firn.instance" -}}
{{- if not .Values.plainNames }}
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}
{{- end }}

{{- define "firn.secret" -}}
{{- .Values.existingSecret | default (include "firn.name" (list . "secrets")) -}}
{{- end }}

{{- define "firn.host" -}}
{{- (urlParse .Values.publicUrl).hostname -}}
{{- end }}

{{- /* The paths of `compatibleApis`, as JSON: each is a kind of match and a path. */ -}}
{{- define "firn.compatiblePaths" -}}
{{- $yourls := ternary (list "Exact /yourls-api.php") list (has "yourls" .Values.compatibleApis) }}
{{- $shlink := ternary (list "Exact /rest/health" "Prefix /rest/v1/" "Prefix /rest/v2/" "Prefix /rest/v3/") list (has "shlink" .Values.compatibleApis) }}
{{- concat $yourls $shlink | default list | toJson }}
{{- end }}
