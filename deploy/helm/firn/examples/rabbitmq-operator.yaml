# Three RabbitMQ nodes for the RabbitMQ Cluster Operator, which needs cert-manager. Apply it in Firn's namespace, and
# let all three start before Firn does: a queue gets its copies on the nodes that are there when it is made.
apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata:
  name: rabbitmq
spec:
  replicas: 3
  persistence:
    # Firn's two queues take up to 8 GiB each, and the broker blocks publishers when 2 GB are left.
    storage: 40Gi
  resources:
    requests: { cpu: 1, memory: 2Gi }
    limits: { memory: 2Gi }
