name: CI

on:
  push:
    branches: [main]
  pull_request:
  # An advisory can appear while the code stands still.
  schedule: [{ cron: "17 5 * * 1" }]

permissions:
  contents: read

jobs:
  checks:
    name: Checks and tests, on Cassandra
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/prepare
      - run: .ci/run

  scylla:
    name: Tests, on ScyllaDB
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/prepare
      - name: Start the ScyllaDB that compose names
        run: |
          image=$(docker compose config --format json | jq -r .services.scylla.image)
          docker run --detach --name scylla --publish 127.0.0.1:9042:9042 "$image" \
            --smp 1 --memory 2G --overprovisioned 1 --developer-mode 1 --commitlog-sync=batch --broadcast-rpc-address 127.0.0.1
          timeout 300 sh -c 'until docker exec scylla cqlsh -e "SELECT key FROM system.local"; do sleep 5; done'
      - run: .ci/install && cargo xtask test --all on_cql in_cluster
        env:
          FIRN_TEST_CQL: 127.0.0.1:9042
      - if: failure()
        run: docker logs --tail 200 scylla

  compose:
    name: Compose, on the public images
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/prepare
      - run: cargo xtask compose

  kubernetes:
    name: The Helm chart, on kind
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 0 }
      - uses: ./.github/prepare
      - uses: azure/setup-helm@v4
      - uses: helm/kind-action@v1
        with: { cluster_name: firn }
      - name: Build this version and the first release
        run: |
          docker build --tag firn:new .
          git archive 745dd09 | docker build --tag firn:old -
          kind load docker-image --name firn firn:new firn:old
      - name: Install an ingress controller, and metrics for the autoscaler
        run: |
          helm install --wait traefik traefik --repo https://traefik.github.io/charts --set service.spec.type=ClusterIP \
            --set providers.kubernetesIngress.allowEmptyServices=true
          helm install --wait metrics metrics-server --repo https://kubernetes-sigs.github.io/metrics-server --set 'args={--kubelet-insecure-tls}'
      - run: |
          kubectl port-forward service/traefik 8880:80 >/dev/null &
          cargo xtask kubernetes --image firn:new --old-image firn:old --port 8880

  advisories:
    name: Known flaws in dependencies
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: EmbarkStudios/cargo-deny-action@v2
        with: { command: check advisories }
