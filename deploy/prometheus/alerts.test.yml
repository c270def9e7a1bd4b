# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]
tests:
  - name: a quiet night is not late clicks
    interval: 1m
    input_series:
      - { series: firn_clicks_newest_age_seconds, values: 0+60x30 }
      - { series: 'firn_redirect_requests_total{status="302"}', values: 500+0x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }

  - name: redirects with no stored click are late clicks
    interval: 1m
    input_series:
      - { series: firn_clicks_newest_age_seconds, values: 0+60x30 }
      - { series: 'firn_redirect_requests_total{status="302"}', values: 0+60x30 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{ labels: '{alertname="FirnClicksLate"}', value: 1 }]

  - name: a store outage pages
    interval: 1m
    input_series:
      - { series: 'firn_redirect_requests_total{status="503"}', values: 0+10x30 }
      - { series: 'firn_redirect_requests_total{status="302"}', values: 0+90x30 }
      - { series: 'db_client_operation_duration_seconds_count{db_query_summary="SELECT links", error_type="not_sent"}', values: 0+10x30 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="FirnRedirectsFail"}', value: 1 }
          - { labels: '{alertname="FirnStoreErrors"}', value: 1 }

  - name: a click engine that is stuck is noticed
    interval: 1m
    input_series:
      - { series: firn_clicks_inbox_depth, values: 140000+0x70 }
      - { series: firn_clicks_stored_total, values: 900000+0x70 }
      - { series: 'firn_clicks_runs{kind="rollups"}', values: 600+0x70 }
      - { series: firn_clicks_compaction_lag_seconds, values: 0+60x70 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 65m
        exp_samples:
          - { labels: '{alertname="FirnInboxFull"}', value: 1 }
          - { labels: '{alertname="FirnTooManyRuns"}', value: 1 }
          - { labels: '{alertname="FirnCompactionLags"}', value: 1 }

  - name: an inbox that is deep because clicks pour in is not stuck
    interval: 1m
    input_series:
      - { series: firn_clicks_inbox_depth, values: 200000+0x30 }
      - { series: firn_clicks_stored_total, values: 0+6000000x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }

  - name: a certificate pages when its renewal is overdue, whatever its lifetime
    interval: 1m
    input_series:
      - { series: 'firn_certificates_time_left_seconds{instance="six-days"}', values: 200000+0x90 }
      - { series: 'firn_certificates_life_left_ratio{instance="six-days"}', values: 0.35+0x90 }
      - { series: 'firn_certificates_time_left_seconds{instance="overdue"}', values: 700000+0x90 }
      - { series: 'firn_certificates_life_left_ratio{instance="overdue"}', values: 0.09+0x90 }
      - { series: 'firn_certificates{instance="no-dns", state="failed"}', values: 1+0x90 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples:
          - { labels: '{alertname="FirnCertificateExpiring", instance="overdue"}', value: 1 }
          - { labels: '{alertname="FirnCertificateFailed", instance="no-dns"}', value: 1 }

  - name: webhooks alert only while none at all is delivered
    interval: 1m
    input_series:
      - { series: 'firn_webhooks_attempts_total{outcome="failed"}', values: 0+1x400 }
      - { series: 'firn_webhooks_attempts_total{outcome="delivered"}', values: 0+1x120 120+0x280 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 2h, exp_samples: [] }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 6h
        exp_samples: [{ labels: '{alertname="FirnWebhooksFail"}', value: 1 }]
