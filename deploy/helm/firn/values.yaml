# docs/kubernetes.md explains these.

image:
  repository: firn
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# The base of short links. Its host also serves the API and the dashboard.
publicUrl: https://go.example.com
# Further short domains.
domains: []
# Other shorteners' APIs to answer on every host: yourls, shlink.
compatibleApis: []

# Each is an address, or the key of a Secret that holds one. Keep an address with a password in a Secret.
store:
  url: scylla://scylla:9042/firn
  secret: { name: "", key: store.url }
broker:
  url: ""
  secret: { name: "", key: broker.url }

# A Secret with `admin.key`, such as `firn secrets` makes. It is mounted at /secrets, and its `broker.url` is used if
# `broker` names nothing. Without it, the chart makes a Secret with a random admin key, and keeps it through upgrades.
existingSecret: ""

# Any setting of docs/settings.md, as its variable. Every pod gets all of them.
settings:
  # Narrow this to the addresses of your ingress controller.
  FIRN_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,100.64.0.0/10
  FIRN_OPS_LISTEN: 0.0.0.0:9090
  FIRN_LOG_FORMAT: json
  FIRN_DRAIN_DELAY: 10s
  FIRN_WORKERS: 2
# A ConfigMap of variables to use in place of `settings`, `store.url` and the setting that `publicUrl` makes.
existingConfigMap: ""

migration:
  # Copies of each row in a new keyspace. The migration waits for that many nodes. 0 takes those that are there, up to 3.
  replication: 0
  wait: 10m
  # Without a hook it is a plain Job, which the pods wait for.
  hook: true

idGen:
  replicas: 2
  resources:
    requests: { cpu: 200m, memory: 128Mi }
    limits: { memory: 1Gi }

analytics:
  # Keep at least as many shards as replicas: see `firn shards`.
  replicas: 2
  resources:
    requests: { cpu: 200m, memory: 256Mi }
    limits: { memory: 1Gi }

redirect:
  # It counts only without autoscaling.
  replicas: 2
  autoscaling: { enabled: true, minReplicas: 2, maxReplicas: 20, cpuPercent: 70 }
  resources:
    requests: { cpu: 500m, memory: 256Mi }
    limits: { memory: 512Mi }
  # A stopping pod ends as soon as its clicks are shipped, and tries for this long.
  terminationGracePeriodSeconds: 600
  # Traefik and Caddy send a visit again when a reused connection breaks, and it may then count twice. Turn this on for
  # a proxy that never does, which saves a connection for each visit.
  reuseConnections: false
  journal:
    # A volume for each pod, in a StatefulSet. Its clicks outlive the pod, and even the pod's node.
    persistent: false
    size: 2Gi
    storageClass: ""

ingress:
  enabled: true
  # Empty means the cluster's default class.
  className: ""
  # Empty serves plain HTTP.
  tlsSecret: firn-tls
  annotations:
    api: {}
    redirect: {}

# For the Gateway API. Turn `ingress` off with it.
httpRoute:
  enabled: false
  parentRefs: []

backup:
  enabled: false
  schedule: "17 3 * * *"
  keep: 7
  # Without it, the chart makes a claim, which it leaves behind when it is uninstalled.
  existingClaim: ""
  size: 20Gi
  storageClass: ""
  resources:
    requests: { cpu: 100m, memory: 128Mi }
    limits: { memory: 1Gi }

# For the Prometheus operator.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s

networkPolicy:
  enabled: true
  # Egress rules beyond DNS and the usual ports of CQL, AMQP, etcd and OTLP.
  extraEgress: []

nodeSelector: {}
tolerations: []

# Names resources `redirect` rather than `RELEASE-redirect`. A namespace then holds only one installation.
plainNames: false
