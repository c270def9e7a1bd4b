# Firn's three services on ScyllaDB and RabbitMQ, behind one gateway. See docs/cluster.md.
#
#   docker compose up -d --wait
#   docker compose exec id-gen firn secrets --show-admin-key

name: firn

x-image: &image
  image: ${FIRN_IMAGE:-firn:local}
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-store: &store
  FIRN_STORE: scylla://scylla:9042/firn

x-settings: &settings
  <<: *store
  FIRN_BROKER_FILE: /secrets/broker.url
  FIRN_ADMIN_KEY: ${FIRN_ADMIN_KEY:-}
  FIRN_ADMIN_KEY_FILE: /secrets/admin.key
  FIRN_PUBLIC_URL: ${FIRN_PUBLIC_URL:-http://127.0.0.1:8080}
  FIRN_OPS_LISTEN: 0.0.0.0:9090
  FIRN_LOG_FORMAT: json
  # Docker lists a replica from the moment it starts, and the gateway passes over one that refuses it.
  FIRN_CLOSED_UNTIL_READY: "true"
  # The services publish no port, so a visitor reaches them only through the gateway.
  FIRN_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
  FIRN_CORS_ORIGINS: ${FIRN_CORS_ORIGINS:-}
  FIRN_FETCH_GEOIP: ${FIRN_FETCH_GEOIP:-}
  OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}

x-logging: &logging
  driver: json-file
  options: { max-size: 20m, max-file: "3" }

x-service: &service
  <<: *image
  environment: *settings
  networks: [default, backends]
  volumes: ["secrets:/secrets:ro"]
  depends_on:
    migrate: { condition: service_completed_successfully }
    scylla: { condition: service_healthy }
    rabbitmq: { condition: service_healthy }
  restart: unless-stopped
  stop_grace_period: 40s
  logging: *logging

services:
  gateway:
    image: nginx:1.30.6
    user: "101:101"
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ports: ["${FIRN_PUBLISH:-8080}:8080"]
    volumes: ["./deploy/gateway/nginx.conf:/etc/nginx/nginx.conf:ro"]
    healthcheck:
      test: [CMD, curl, -fsS, "http://127.0.0.1:8080/healthz"]
      interval: 5s
      timeout: 5s
      retries: 12
    depends_on:
      id-gen: { condition: service_healthy }
      redirect: { condition: service_healthy }
      analytics: { condition: service_healthy }
    restart: unless-stopped
    logging: *logging

  id-gen:
    <<: *service
    command: [firn-id-gen]
    environment:
      <<: *settings
      FIRN_GRPC_LISTEN: 0.0.0.0:50051
      # For `docker compose exec id-gen firn …`.
      FIRN_SERVER: http://gateway:8080
      FIRN_API_KEY: ${FIRN_ADMIN_KEY:-}
      FIRN_API_KEY_FILE: /secrets/admin.key
      FIRN_SECRETS_DIR: /secrets
      FIRN_COMPATIBLE_APIS: ${FIRN_COMPATIBLE_APIS:-}
      FIRN_OUTBOUND_ALLOW: ${FIRN_OUTBOUND_ALLOW:-}
      FIRN_CHECK_DESTINATIONS: ${FIRN_CHECK_DESTINATIONS:-}
      # Single sign-on: see docs/single-sign-on.md.
      FIRN_OIDC_ISSUER: ${FIRN_OIDC_ISSUER:-}
      FIRN_OIDC_CLIENT_ID: ${FIRN_OIDC_CLIENT_ID:-}
      FIRN_OIDC_CLIENT_SECRET: ${FIRN_OIDC_CLIENT_SECRET:-}
      FIRN_OIDC_SCOPES: ${FIRN_OIDC_SCOPES:-}
      FIRN_OIDC_GROUPS_CLAIM: ${FIRN_OIDC_GROUPS_CLAIM:-}
      FIRN_OIDC_ROLE: ${FIRN_OIDC_ROLE:-}
      FIRN_NO_PASSWORDS: ${FIRN_NO_PASSWORDS:-}
      FIRN_SESSION_LIFETIME: ${FIRN_SESSION_LIFETIME:-}
    volumes: ["secrets:/secrets:ro", "uploads:/var/lib/firn"]

  redirect:
    <<: *service
    command: [firn-redirect]
    environment:
      <<: *settings
      # Long enough for the gateway to turn away, and shorter than the rest that it then gives the replica.
      FIRN_DRAIN_DELAY: 500ms
      FIRN_SHIP_TIMEOUT: 30s
      FIRN_BOT_NETWORKS: ${FIRN_BOT_NETWORKS:-}
    # The replicas share the journal, so the clicks of one that dies are shipped by another.
    volumes: ["secrets:/secrets:ro", "journal:/var/lib/firn"]

  analytics:
    <<: *service
    command: [firn-analytics]
    environment:
      <<: *settings
      FIRN_CONVERSION_WINDOW: ${FIRN_CONVERSION_WINDOW:-}

  # It runs first, so it is the one that builds the image.
  secrets:
    <<: *image
    build: .
    command: [firn, secrets, --secrets-dir, /secrets]
    volumes: ["secrets:/secrets"]
    network_mode: none
    healthcheck: { disable: true }

  migrate:
    <<: *image
    command: [firn, migrate, --wait, 2m]
    environment: *store
    networks: [backends]
    healthcheck: { disable: true }
    depends_on:
      secrets: { condition: service_completed_successfully }
      scylla: { condition: service_healthy }

  scylla:
    image: scylladb/scylla:2026.2.5
    # With the default commit log, a crash loses writes that were acknowledged.
    # Without --reserve-memory, it would want 1.5 GiB more to be free.
    command: >-
      --smp 1 --memory 1G --reserve-memory 256M --overprovisioned 1 --developer-mode 1 --disable-version-check
      --commitlog-sync=batch
    networks: [backends]
    volumes: ["scylla:/var/lib/scylla"]
    healthcheck:
      test: [CMD, cqlsh, scylla, -e, "SELECT key FROM system.local WHERE key = 'local'"]
      interval: 10s
      timeout: 20s
      start_period: 5m
    restart: unless-stopped
    stop_grace_period: 1m
    logging: *logging

  rabbitmq:
    image: ${FIRN_RABBITMQ_IMAGE:-rabbitmq:4.4.1}
    # Its data is filed under its host name.
    hostname: rabbitmq
    environment:
      RABBITMQ_CONFIG_FILE: /secrets/rabbitmq.conf
    networks: [backends]
    volumes: ["secrets:/secrets:ro", "rabbitmq:/var/lib/rabbitmq"]
    healthcheck:
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/5672"]
      interval: 5s
      timeout: 5s
      start_period: 2m
    depends_on:
      secrets: { condition: service_completed_successfully }
    restart: unless-stopped
    stop_grace_period: 1m
    logging: *logging

networks:
  # Only Firn's services can reach the store and the broker.
  backends: { internal: true }

volumes:
  secrets:
  scylla:
  rabbitmq:
  journal:
  uploads:
