"""Every metric."""

from prometheus_client import Counter, Gauge, Histogram

RECORDS = Counter("tamiz_records", "Kafka offsets, by what became of them.", ["topic", "outcome"])
FLAGS = Counter("tamiz_flags", "Flagged verdicts that were stored.", ["topic", "level"])
LAG = Gauge("tamiz_lag", "Offsets on the broker that no worker has stored.", ["topic"])
MADE_AGAIN = Gauge("tamiz_topic_made_again", "How often a topic began again.", ["topic"])
BATCH_SIZE = Histogram("tamiz_batch_size", "Records in a batch.", buckets=[4**n for n in range(8)])
STAGE_SECONDS = Histogram("tamiz_stage_seconds", "A batch's time in a stage.", ["stage"])
EVENTS_SENT = Counter("tamiz_events_sent", "Outbox events that the broker took.")
READY = Gauge("tamiz_ready", "1 while the worker can do its work.")
