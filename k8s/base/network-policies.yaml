# Nothing of Firn's is reached, or reaches out, except as a policy allows.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: only-dns
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/part-of: firn }
  policyTypes: [Ingress, Egress]
  egress:
    - ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
---
# Label a namespace to let it in: `kubectl label namespace ingress-nginx firn/http=allowed`.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-services
spec:
  podSelector:
    matchLabels: { firn/role: service }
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
  name: to-backends
spec:
  podSelector:
    matchExpressions:
      - { key: app.kubernetes.io/name, operator: In, values: [id-gen, redirect, analytics, migrate] }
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
