{{- if .Values.backup.enabled }}
{{- $own := .Values.backup }}
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "firn.metadata" (list $ "backup") | nindent 2 }}
spec:
  schedule: {{ quote $own.schedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        metadata:
          labels:
            {{- include "firn.labels" (list $ "backup") | nindent 12 }}
        spec:
          restartPolicy: Never
          {{- include "firn.pod" $ | nindent 10 }}
          containers:
            - {{ include "firn.container" $ | indent 14 | trim }}
              command: [firn, backup, /backups, --keep, "{{ $own.keep }}"]
              resources: {{ toJson $own.resources }}
              volumeMounts:
                - { name: secrets, mountPath: /secrets, readOnly: true }
                - { name: backups, mountPath: /backups }
          volumes:
            - name: secrets
              secret: { secretName: {{ include "firn.secret" $ }}, defaultMode: 0440 }
            - name: backups
              persistentVolumeClaim: { claimName: {{ $own.existingClaim | default (include "firn.name" (list $ "backups")) }} }
{{- if not $own.existingClaim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "firn.metadata" (list $ "backups") | nindent 2 }}
  annotations: { helm.sh/resource-policy: keep }
spec:
  accessModes: [ReadWriteOnce]
  {{- with $own.storageClass }}
  storageClassName: {{ . }}
  {{- end }}
  resources:
    requests: { storage: {{ $own.size }} }
---
{{- /* Many storage classes bind a claim only when a pod uses it, and `helm --wait` waits for that. */}}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "firn.name" (list $ "bind-backups") }}-{{ .Release.Revision }}
spec:
  ttlSecondsAfterFinished: 3600
  template:
    spec:
      restartPolicy: Never
      {{- include "firn.pod" $ | nindent 6 }}
      containers:
        - {{ include "firn.container" $ | indent 10 | trim }}
          command: [firn, --version]
          volumeMounts:
            - { name: backups, mountPath: /backups, readOnly: true }
      volumes:
        - name: backups
          persistentVolumeClaim: { claimName: {{ include "firn.name" (list $ "backups") }} }
{{- end }}
{{- end }}
