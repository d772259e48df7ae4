"""What a worker does beside moderating: relay events, watch the lag, and apply retention."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Thread

from sqlalchemy import Engine

from tamiz.errors import Unavailable
from tamiz.monitoring import metrics
from tamiz.monitoring.health import Health
from tamiz.settings import Settings
from tamiz.store import outbox, retention
from tamiz.store.database import transaction
from tamiz.store.status import topic_statuses
from tamiz.stream.cluster import Cluster
from tamiz.stream.sender import sender

log = logging.getLogger(__name__)
_RELAY_EVERY_S = 0.2
_WATCH_EVERY_S = 3.0
_SWEEP_EVERY_S = 600.0


class Chores:
    """Each runs on its own thread until the process ends. An error sets `failure`."""

    def __init__(
        self, settings: Settings, engine: Engine, cluster: Cluster, health: Health
    ) -> None:
        self.failure: Exception | None = None
        self._settings, self._engine, self._cluster, self._health = (
            settings,
            engine,
            cluster,
            health,
        )
        chores = [(self._watch, _WATCH_EVERY_S), (self._sweep, _SWEEP_EVERY_S)]
        for chore in chores + [(self._relay, _WATCH_EVERY_S)] * bool(settings.verdict_topic):
            Thread(target=self._repeat, args=chore, name=chore[0].__name__, daemon=True).start()

    def _repeat(self, chore: Callable[[], None], pause_s: float) -> None:
        try:
            while True:
                with suppress(Unavailable):
                    chore()
                time.sleep(pause_s)
        except Exception as error:
            self.failure = error

    def _relay(self) -> None:
        """While the broker does not take events, moderation goes on and they wait in the outbox."""
        topic = self._settings.verdict_topic
        with self._health.attempt("relay"):
            self._cluster.create(topic)
            with sender(self._settings, topic) as kafka:
                while True:
                    sent = outbox.relay(self._engine, kafka.send)
                    metrics.EVENTS_SENT.inc(sent)
                    self._health.report("relay", None)
                    time.sleep(_RELAY_EVERY_S * (sent < outbox.AT_ONCE))

    def _watch(self) -> None:
        topics = [topic.name for topic in self._settings.topics]
        with self._health.attempt("watch"):
            extents = self._cluster.extents(topics)
            if missing := set(topics) - {partition.topic for partition in extents}:
                raise Unavailable(f"the broker has no topic {', '.join(sorted(missing))}")
            with transaction(self._engine) as connection:
                found = topic_statuses(connection, extents)
        for name in topics:
            metrics.LAG.labels(name).set(found[name].lag or 0)
            metrics.MADE_AGAIN.labels(name).set(found[name].made_again)

    def _sweep(self) -> None:
        while gone := retention.sweep(self._engine, self._settings.retention):
            log.info("retention deleted rows", extra={"rows": gone})
