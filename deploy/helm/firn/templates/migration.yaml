apiVersion: batch/v1
kind: Job
metadata:
  {{- include "firn.metadata" (list $ "migrate") | nindent 2 }}
  {{- if .Values.migration.hook }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation
  {{- end }}
spec:
  # A Job cannot be changed, so it must be gone before the next version is applied.
  ttlSecondsAfterFinished: {{ ternary 86400 10 .Values.migration.hook }}
  backoffLimit: 4
  template:
    metadata:
      labels:
        {{- include "firn.labels" (list $ "migrate") | nindent 8 }}
    spec:
      restartPolicy: Never
      {{- include "firn.pod" $ | nindent 6 }}
      containers:
        - {{ include "firn.container" $ | indent 10 | trim }}
          command: [firn, migrate, --wait, {{ .Values.migration.wait }}{{ with .Values.migration.replication }}, --replication, "{{ . }}"{{ end }}]
          resources:
            requests: { cpu: 50m, memory: 32Mi }
            limits: { memory: 128Mi }
          {{- /* For the certificates that the store's address names. A hook runs before the chart's own Secret exists. */}}
          {{- with .Values.existingSecret }}
          volumeMounts:
            - { name: secrets, mountPath: /secrets, readOnly: true }
      volumes:
        - name: secrets
          secret: { secretName: {{ . }}, defaultMode: 0440 }
          {{- end }}
