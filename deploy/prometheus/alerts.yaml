# Every worker reports the whole lag, so it is taken with max. Counts are each worker's own.
groups:
  - name: tamiz
    rules:
      - alert: TamizNoWorkerReady
        expr: absent(tamiz_ready == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No worker is ready. Their logs say why they wait or stopped.

      - alert: TamizWorkerNotReady
        expr: tamiz_ready == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is waiting. Its /readyz says for what."

      - alert: TamizStalled
        expr: |
          max by (namespace, topic) (tamiz_lag) > 0
          unless sum by (namespace, topic) (rate(tamiz_records_total[5m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Messages wait in {{ $labels.topic }} and none is being stored.

      - alert: TamizFallingBehind
        expr: |
          max by (namespace, topic) (tamiz_lag)
          / (sum by (namespace, topic) (rate(tamiz_records_total[5m])) > 0) > 600
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.topic }} has over ten minutes' work waiting. Add workers."

      - alert: TamizManyRejects
        expr: |
          sum by (namespace, topic) (rate(tamiz_records_total{outcome="rejected"}[10m]))
          / sum by (namespace, topic) (rate(tamiz_records_total[10m])) > 0.05
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of {{ $labels.topic }} is rejected. See `tamiz rejects list`.

      # The counter appears with its first loss already counted, which `increase` would not see.
      - alert: TamizMessagesExpired
        expr: |
          sum by (namespace, topic) (
            (
              tamiz_records_total{outcome="expired"}
              unless last_over_time(tamiz_records_total{outcome="expired"}[1h] offset 30m)
            )
            or increase(tamiz_records_total{outcome="expired"}[30m])
          ) > 0
        labels: { severity: critical }
        annotations:
          summary: Kafka deleted messages of {{ $labels.topic }} before they were moderated.

      - alert: TamizTopicMadeAgain
        expr: |
          max by (namespace, topic) (tamiz_topic_made_again)
          > min by (namespace, topic) (min_over_time(tamiz_topic_made_again[30m]))
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.topic }} was deleted and made again. What was unread is lost."

      - alert: TamizSlowWrites
        expr: |
          histogram_quantile(
            0.95, sum by (namespace, le) (rate(tamiz_stage_seconds_bucket{stage="write"}[10m]))
          ) > 2.5
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: One batch in twenty takes PostgreSQL over 2.5 s to store.
