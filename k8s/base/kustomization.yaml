# Firn's three services, for a ScyllaDB and a RabbitMQ that you run yourself. See docs/kubernetes.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: firn
labels:
  - pairs: { app.kubernetes.io/part-of: firn }
    includeTemplates: true

resources:
  - namespace.yaml
  - firn.yaml

images:
  - { name: firn, newTag: 0.1.0 }

configMapGenerator:
  - name: firn
    literals:
      - FIRN_PUBLIC_URL=https://go.example.com
      - FIRN_STORE=scylla://scylla:9042/firn
      # Narrow this to the addresses of your ingress controller.
      - FIRN_TRUSTED_PROXIES=10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,100.64.0.0/10
      - FIRN_OPS_LISTEN=0.0.0.0:9090
      - FIRN_LOG_FORMAT=json
      - FIRN_DRAIN_DELAY=10s
      - FIRN_WORKERS=2
