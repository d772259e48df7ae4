# promtool test rules deploy/prometheus/alerts.test.yaml
rule_files: [alerts.yaml]
tests:
  - name: busy workers that keep up raise nothing, though each reports the whole lag
    interval: 1m
    input_series:
      - { series: 'tamiz_ready{instance="a"}', values: 1x60 }
      - { series: 'tamiz_ready{instance="b"}', values: 0x3 1x56 }
      - { series: 'tamiz_lag{instance="a", topic="t"}', values: 50000x60 }
      - { series: 'tamiz_lag{instance="b", topic="t"}', values: 50000x60 }
      - { series: 'tamiz_lag{instance="a", topic="idle"}', values: 0x60 }
      - { series: 'tamiz_records_total{topic="t", outcome="accepted"}', values: 0+6000x60 }
      - { series: 'tamiz_records_total{topic="t", outcome="rejected"}', values: 0+60x60 }
      - { series: 'tamiz_topic_made_again{topic="t"}', values: 2x60 }
      - { series: 'tamiz_stage_seconds_bucket{stage="write", le="2.5"}', values: 0+99x60 }
      - { series: 'tamiz_stage_seconds_bucket{stage="write", le="5"}', values: 0+100x60 }
      - { series: 'tamiz_stage_seconds_bucket{stage="write", le="+Inf"}', values: 0+100x60 }
    promql_expr_test:
      - { expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 1h, exp_samples: [] }

  - name: the only worker waits
    interval: 1m
    input_series:
      - { series: 'tamiz_ready{instance="a"}', values: 1x4 0x20 }
    alert_rule_test:
      - { alertname: TamizNoWorkerReady, eval_time: 8m, exp_alerts: [] }
      - alertname: TamizNoWorkerReady
        eval_time: 11m
        exp_alerts: &no-worker
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No worker is ready. Their logs say why they wait or stopped.
      - alertname: TamizWorkerNotReady
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations: { summary: a is waiting. Its /readyz says for what. }

  - name: no worker is left to report
    interval: 1m
    input_series:
      - { series: 'tamiz_ready{instance="a"}', values: 1x4 stale }
    alert_rule_test:
      - { alertname: TamizNoWorkerReady, eval_time: 11m, exp_alerts: *no-worker }

  - name: one topic has never been read, and another is read too slowly
    interval: 1m
    input_series:
      - { series: 'tamiz_lag{topic="stuck"}', values: 40x30 }
      - { series: 'tamiz_lag{topic="slow"}', values: 70000x30 }
      - { series: 'tamiz_records_total{topic="slow", outcome="accepted"}', values: 0+6000x30 }
    alert_rule_test:
      - alertname: TamizStalled
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical, topic: stuck }
            exp_annotations: { summary: Messages wait in stuck and none is being stored. }
      - alertname: TamizFallingBehind
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, topic: slow }
            exp_annotations: { summary: slow has over ten minutes' work waiting. Add workers. }

  - name: a tenth is rejected
    interval: 1m
    input_series:
      - { series: 'tamiz_records_total{topic="t", outcome="accepted"}', values: 0+90x30 }
      - { series: 'tamiz_records_total{topic="t", outcome="rejected"}', values: 0+10x30 }
    alert_rule_test:
      - alertname: TamizManyRejects
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, topic: t }
            exp_annotations: { summary: Over 5% of t is rejected. See `tamiz rejects list`. }

  - name: the first loss is seen, ends, and is followed by a second
    interval: 1m
    input_series:
      - { series: 'tamiz_records_total{topic="t", outcome="expired"}', values: _x10 500x60 900x9 }
    alert_rule_test:
      - alertname: TamizMessagesExpired
        eval_time: 11m
        exp_alerts: &expired
          - exp_labels: { severity: critical, topic: t }
            exp_annotations: { summary: Kafka deleted messages of t before they were moderated. }
      - { alertname: TamizMessagesExpired, eval_time: 1h, exp_alerts: [] }
      - { alertname: TamizMessagesExpired, eval_time: 75m, exp_alerts: *expired }

  - name: a topic begins again
    interval: 1m
    input_series:
      - { series: 'tamiz_topic_made_again{topic="t"}', values: 0x9 1x50 }
    alert_rule_test:
      - alertname: TamizTopicMadeAgain
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, topic: t }
            exp_annotations: { summary: t was deleted and made again. What was unread is lost. }
      - { alertname: TamizTopicMadeAgain, eval_time: 50m, exp_alerts: [] }

  - name: half the writes are slow
    interval: 1m
    input_series:
      - { series: 'tamiz_stage_seconds_bucket{stage="write", le="2.5"}', values: 0+5x30 }
      - { series: 'tamiz_stage_seconds_bucket{stage="write", le="5"}', values: 0+10x30 }
      - { series: 'tamiz_stage_seconds_bucket{stage="write", le="+Inf"}', values: 0+10x30 }
    alert_rule_test:
      - alertname: TamizSlowWrites
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: One batch in twenty takes PostgreSQL over 2.5 s to store. }
