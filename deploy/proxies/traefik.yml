# What Traefik's static configuration needs in front of Firn. Add your own entry points' addresses, TLS and providers.
# On Kubernetes, set `providers.kubernetesIngress.allowEmptyServices: true`, or an outage is answered with 404.
entryPoints:
  web:
    http: &untouched
      # Or `//` and `..` are cleaned out of a path that a link forwards.
      sanitizePath: false
      # Or a query's `;` becomes `&`, which splits a value in two. With this it becomes %3B.
      encodeQuerySemicolons: true
    # Or an import is cut off after a minute.
    transport: &patient
      respondingTimeouts: { readTimeout: 1h }
  websecure:
    http: *untouched
    transport: *patient
serversTransport:
  # Traefik repeats a GET when a reused connection breaks, and the visit may then count twice. This reuses none, for
  # every service behind it. FIRN_KEEP_ALIVE=0s on redirect does the same for Firn alone.
  maxIdleConnsPerHost: -1
