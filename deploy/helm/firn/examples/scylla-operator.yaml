# Three ScyllaDB nodes for ScyllaDB Operator, which needs cert-manager. Apply it in Firn's namespace.
apiVersion: v1
kind: ConfigMap
metadata:
  name: scylla-config
data:
  scylla.yaml: |
    # With the default, a node that is killed loses writes that it has acknowledged.
    commitlog_sync: batch
    commitlog_sync_batch_window_in_ms: 2
---
apiVersion: scylla.scylladb.com/v1
kind: ScyllaCluster
metadata:
  name: scylla
spec:
  version: 2026.2.5
  agentVersion: 3.9.0
  datacenter:
    name: dc1
    racks:
      - name: a
        members: 3
        scyllaConfig: scylla-config
        storage: { capacity: 100Gi }
        resources:
          requests: { cpu: 2, memory: 8Gi }
          limits: { cpu: 2, memory: 8Gi }
