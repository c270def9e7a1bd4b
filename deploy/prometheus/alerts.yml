# Prometheus alert rules for Firn. docs/telemetry.md lists the metrics.
groups:
  - name: firn-redirects
    rules:
      - alert: FirnRedirectsFail
        expr: sum(rate(firn_redirect_requests_total{status=~"5.."}[5m])) / sum(rate(firn_redirect_requests_total[5m])) > 0.01
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $value | humanizePercentage }} of visits get an error"
          description: Links that are not cached cannot be loaded. Look at the store.
      - alert: FirnRedirectsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(firn_redirect_duration_seconds_bucket[10m]))) > 0.1
        for: 10m
        labels: { severity: page }
        annotations:
          summary: One redirect in a hundred takes {{ $value | humanizeDuration }} or more
          description: Look at the store's latency, the cache's hit rate and the replicas' CPU.
      - alert: FirnCacheMisses
        expr: |
          sum(rate(firn_cache_lookups_total{result="miss"}[15m])) / sum(rate(firn_cache_lookups_total[15m])) > 0.5
            and sum(rate(firn_cache_lookups_total[15m])) > 100
        for: 30m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $value | humanizePercentage }} of look-ups go to the store"
          description: Raise --cache-size, unless someone is scanning for codes.

  - name: firn-clicks
    rules:
      - alert: FirnClicksDropped
        expr: increase(firn_clicks_dropped_total[5m]) > 0
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} is losing clicks"
          description: Its journal or its disk is full. Bring the broker back, or raise --journal-size.
      - alert: FirnJournalBacklog
        expr: firn_journal_backlog_bytes > 64 * 1024 * 1024
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $value | humanize1024 }}B of clicks wait on {{ $labels.instance }}"
          description: The broker is down or full. Do not remove this replica's volume until the backlog is gone.
      - alert: FirnClicksLate
        expr: min(firn_clicks_newest_age_seconds) > 600 and sum(increase(firn_redirect_requests_total{status=~"3.."}[10m] offset 2m)) > 100
        for: 5m
        labels: { severity: page }
        annotations:
          summary: The newest stored click is {{ $value | humanizeDuration }} old, though visitors are being redirected
          description: Look at analytics, the broker's queue and the store.
      - alert: FirnInboxFull
        expr: max(firn_clicks_inbox_depth) > 131072 and sum(rate(firn_clicks_stored_total[5m])) < 1000
        for: 10m
        labels: { severity: page }
        annotations:
          summary: "{{ $value | humanize }} clicks wait in the inbox, and are not being flushed"
          description: New clicks wait in the broker meanwhile. Analytics logs why. Look at the store.
      - alert: FirnTooManyRuns
        expr: max(firn_clicks_runs) > 500
        for: 30m
        labels: { severity: ticket }
        annotations:
          summary: Reports have to read {{ $value }} runs of clicks
          description: Reports slow down as runs pile up. Give analytics more CPU, and look at the store's latency.
      - alert: FirnCompactionLags
        expr: min(firn_clicks_compaction_lag_seconds) > 3600
        labels: { severity: ticket }
        annotations:
          summary: Compaction has been behind for {{ $value | humanizeDuration }}
          description: Runs pile up, and purged clicks stay on disk. Give analytics more CPU, and read its log.
      - alert: FirnBatchesExpired
        expr: increase(firn_batches_expired_total[1h]) > 0
        labels: { severity: ticket }
        annotations:
          summary: Clicks arrived after the retention period, and were set aside
      - alert: FirnDeadLetters
        expr: max(firn_broker_queued{queue="dead_letters"}) > 0
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $value }} batches of clicks could not be stored"
          description: Analytics logs why. Mend that, and run `firn dead-letters replay`.

  - name: firn-backends
    rules:
      - alert: FirnBrokerLost
        expr: firn_broker_connected == 0
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} cannot reach the broker"
          description: Clicks wait in the journals, and edits take up to a minute to show.
      - alert: FirnStoreErrors
        expr: |
          sum(rate(db_client_operation_duration_seconds_count{db_query_summary!="", error_type!=""}[5m]))
            / sum(rate(db_client_operation_duration_seconds_count{db_query_summary!=""}[5m])) > 0.02
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls to the store fail"

  - name: firn-api
    rules:
      - alert: FirnClockBehind
        expr: increase(firn_ids_refusals_total{reason="clock_behind"}[5m]) > 0
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} refuses to mint IDs, because its clock stepped back"
          description: It mints again once the clock has caught up. A restart takes another worker number at once.
      - alert: FirnApiFails
        expr: |
          sum(rate(http_server_request_duration_seconds_count{http_route=~"/api/v1/(links|ids|stats|bulk).*", error_type!=""}[5m]))
            / sum(rate(http_server_request_duration_seconds_count{http_route=~"/api/v1/(links|ids|stats|bulk).*"}[5m])) > 0.05
        for: 10m
        labels: { severity: page }
        annotations:
          summary: "{{ $value | humanizePercentage }} of API requests fail"

  - name: firn-certificates
    rules:
      # Firn renews with a third of the lifetime left, and with a sixth at the latest.
      - alert: FirnCertificateExpiring
        expr: firn_certificates_time_left_seconds < 14 * 86400 and firn_certificates_life_left_ratio < 0.15
        for: 15m
        labels: { severity: page }
        annotations:
          summary: A certificate expires in {{ $value | humanizeDuration }}, and has not been renewed
          description: "`firn domains` names it, and says why."
      - alert: FirnCertificateFailed
        expr: firn_certificates{state="failed"} > 0
        for: 1h
        labels: { severity: ticket }
        annotations:
          summary: "{{ $value }} domains have no usable certificate"
          description: "`firn domains` names them, and says why."

  - name: firn-webhooks
    rules:
      - alert: FirnWebhooksFail
        expr: |
          sum(increase(firn_webhooks_attempts_total{outcome="failed"}[2h])) > 1
            unless sum(increase(firn_webhooks_attempts_total{outcome="delivered"}[2h])) > 0
        for: 1h
        labels: { severity: ticket }
        annotations:
          summary: No webhook has been delivered for hours, though some were tried
          description: "`firn webhooks` says why. If every receiver fails, look at the network policy and --outbound-allow."
