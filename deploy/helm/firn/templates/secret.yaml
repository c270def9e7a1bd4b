{{- if not .Values.existingSecret }}
{{- $kept := lookup "v1" "Secret" .Release.Namespace (include "firn.secret" .) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "firn.metadata" (list $ "secrets") | nindent 2 }}
data:
  admin.key: {{ dig "data" "admin.key" (randAlphaNum 48 | b64enc) $kept }}
  {{- if not .Values.broker.secret.name }}
  broker.url: {{ required "set broker.url, broker.secret.name or existingSecret" .Values.broker.url | b64enc }}
  {{- end }}
{{- else if .Values.broker.url }}
{{- fail "with existingSecret, put the broker's address in its key broker.url, or set broker.secret.name" }}
{{- end }}
