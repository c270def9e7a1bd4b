# HTTPS for the public URL and for every registered domain, by Caddy in front of the gateway. See docs/cluster.md.
#
#   FIRN_PUBLIC_URL=https://go.example.com docker compose -f docker-compose.yml -f docker-compose.https.yml up -d --wait

services:
  caddy:
    image: caddy:2.11.2
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    environment:
      FIRN_PUBLIC_URL: ${FIRN_PUBLIC_URL:?set it to the public address, such as https://go.example.com}
      FIRN_ACME_DIRECTORY: ${FIRN_ACME_DIRECTORY:-https://acme-v02.api.letsencrypt.org/directory}
    read_only: true
    tmpfs: [/config]
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    security_opt: ["no-new-privileges:true"]
    ports: ["${FIRN_PUBLISH_HTTP:-80}:80", "${FIRN_PUBLISH_HTTPS:-443}:443"]
    volumes: ["./deploy/gateway/Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    depends_on:
      gateway: { condition: service_healthy }
    restart: unless-stopped
    logging:
      driver: json-file
      options: { max-size: 20m, max-file: "3" }

  gateway:
    # It now believes what it is told about a visitor, so only Caddy may reach it.
    ports: !reset []
    volumes: ["./deploy/gateway/behind-caddy.conf:/etc/nginx/proxies/caddy.conf:ro"]

volumes:
  certificates:
