{{- /* What every pod has. It takes the root. */ -}}
{{- define "firn.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: { type: RuntimeDefault }
{{- range $field, $value := dict "imagePullSecrets" .Values.image.pullSecrets "nodeSelector" .Values.nodeSelector "tolerations" .Values.tolerations }}
{{- if $value }}
{{ $field }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}

{{- /* What every container has. It takes the root, and ends inside `env`. */ -}}
{{- define "firn.container" -}}
name: firn
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- with .Values.existingConfigMap }}
envFrom:
  - configMapRef: { name: {{ . }} }
{{- end }}
env:
{{- if not .Values.existingConfigMap }}
  - { name: FIRN_PUBLIC_URL, value: {{ quote .Values.publicUrl }} }
  {{- range $name, $value := .Values.settings }}
  {{- /* JSON, since a large number would otherwise be written with an exponent. */}}
  - { name: {{ $name }}, value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }} }
  {{- end }}
{{- end }}
{{- with .Values.compatibleApis }}
  - { name: FIRN_COMPATIBLE_APIS, value: {{ join "," . | quote }} }
{{- end }}
{{- if .Values.store.secret.name }}
  - name: FIRN_STORE
    valueFrom:
      secretKeyRef: { name: {{ .Values.store.secret.name }}, key: {{ .Values.store.secret.key }}, optional: {{ not (empty .Values.existingConfigMap) }} }
{{- else if not .Values.existingConfigMap }}
  - { name: FIRN_STORE, value: {{ required "set store.url or store.secret.name" .Values.store.url | quote }} }
{{- end }}
{{- end }}

{{- /* The pod of a service. It takes (list $ "redirect" .Values.redirect). */ -}}
{{- define "firn.servicePod" -}}
{{- $ := first . }}{{ $name := index . 1 }}{{ $own := last . -}}
metadata:
  labels:
    {{- include "firn.labels" (list $ $name) | nindent 4 }}
    firn/role: service
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: "9090"
    {{- with $.Values.broker.url }}
    firn/broker: {{ sha256sum . | trunc 4 | quote }}
    {{- end }}
spec:
  {{- include "firn.pod" $ | nindent 2 }}
  terminationGracePeriodSeconds: {{ $own.terminationGracePeriodSeconds | default 60 }}
  topologySpreadConstraints:
    - topologyKey: kubernetes.io/hostname
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels:
          {{- include "firn.selector" (list $ $name) | nindent 10 }}
  containers:
    - {{ include "firn.container" $ | indent 6 | trim }}
        - { name: FIRN_ADMIN_KEY_FILE, value: /secrets/admin.key }
        {{- if $.Values.broker.secret.name }}
        - name: FIRN_BROKER
          valueFrom:
            secretKeyRef: { name: {{ $.Values.broker.secret.name }}, key: {{ $.Values.broker.secret.key }} }
        {{- else }}
        - { name: FIRN_BROKER_FILE, value: /secrets/broker.url }
        {{- end }}
        {{- if eq $name "id-gen" }}
        - { name: FIRN_GRPC_LISTEN, value: "0.0.0.0:50051" }
        {{- else if eq $name "redirect" }}
        - { name: FIRN_SHIP_TIMEOUT, value: {{ $own.terminationGracePeriodSeconds }}s }
        {{- if not $own.reuseConnections }}
        - { name: FIRN_KEEP_ALIVE, value: 0s }
        {{- end }}
        {{- end }}
      command: [firn-{{ $name }}]
      ports:
        - { name: http, containerPort: 8080 }
        - { name: ops, containerPort: 9090 }
        {{- if eq $name "id-gen" }}
        - { name: grpc, containerPort: 50051 }
        {{- end }}
      resources: {{ toJson $own.resources }}
      {{- /* Neither probe fails when the store or the broker is lost later: cached links must go on redirecting. */}}
      readinessProbe:
        httpGet: { path: /readyz, port: http }
        periodSeconds: 3
        timeoutSeconds: 3
      livenessProbe:
        httpGet: { path: /healthz, port: ops }
        periodSeconds: 10
        timeoutSeconds: 5
      volumeMounts:
        - { name: secrets, mountPath: /secrets, readOnly: true }
        - { name: data, mountPath: /var/lib/firn }
  volumes:
    - name: secrets
      secret: { secretName: {{ include "firn.secret" $ }}, defaultMode: 0440 }
    {{- /* Redirect's click journal, and the files that id-gen is importing. */}}
    {{- if not (dig "journal" "persistent" false $own) }}
    - name: data
      emptyDir: {}
    {{- end }}
{{- end }}
