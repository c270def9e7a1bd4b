# This ScyllaDB asks for no password, so this policy is all that guards it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: from-firn
spec:
  podSelector:
    matchLabels: { firn/role: backend }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { app.kubernetes.io/part-of: firn }
      ports:
        - port: 9042
        - port: 19042
        - port: 5672
