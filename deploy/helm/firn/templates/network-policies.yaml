{{- if .Values.networkPolicy.enabled }}
# Nothing of Firn's is reached, or reaches out, except as a policy allows.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "firn.metadata" (list $ "only-dns") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/part-of: firn
      {{- include "firn.instance" $ | replace "\n" "\n      " }}
  policyTypes: [Ingress, Egress]
  egress:
    - ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
---
# Label a namespace to let it in: `kubectl label namespace traefik firn/http=allowed`.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "firn.metadata" (list $ "to-services") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      firn/role: service
      {{- include "firn.instance" $ | replace "\n" "\n      " }}
  policyTypes: [Ingress]
  ingress:
    - from: [{ namespaceSelector: { matchLabels: { firn/http: allowed } } }]
      ports: [{ port: http }]
    - from: [{ namespaceSelector: { matchLabels: { firn/grpc: allowed } } }]
      ports: [{ port: grpc }]
    - from: [{ namespaceSelector: { matchLabels: { firn/metrics: allowed } } }]
      ports: [{ port: ops }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "firn.metadata" (list $ "to-backends") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/part-of: firn
      {{- include "firn.instance" $ | replace "\n" "\n      " }}
    matchExpressions:
      - { key: app.kubernetes.io/name, operator: In, values: [id-gen, redirect, analytics, migrate, backup] }
  policyTypes: [Egress]
  egress:
    - ports:
        # CQL, plain and with TLS, and ScyllaDB's shard-aware twins of the two.
        - port: 9042
        - port: 9142
        - port: 19042
        - port: 19142
        # AMQP, plain and with TLS.
        - port: 5672
        - port: 5671
        # etcd and OTLP.
        - port: 2379
        - port: 4318
    {{- range .Values.networkPolicy.extraEgress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
