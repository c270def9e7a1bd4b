# The base, with one small ScyllaDB node and one RabbitMQ node. Neither outlives the loss of its volume.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: firn
labels:
  - pairs: { app.kubernetes.io/part-of: firn }
    includeTemplates: true

resources:
  - ../base
  - scylla.yaml
  - rabbitmq.yaml
  - network-policy.yaml
