"""The Faust agent, and the process around it."""

import asyncio
import logging
import signal
import time
from collections.abc import Mapping
from functools import partial

import faust
import mode
from sqlalchemy import Engine

from tamiz.errors import TamizError
from tamiz.ingest.formats import likely_format
from tamiz.interpreter import settle
from tamiz.moderator import Moderator
from tamiz.monitoring.health import Health
from tamiz.processing import Processor
from tamiz.records import Extent, Partition, Stretch
from tamiz.settings import Settings
from tamiz.store import database, offsets
from tamiz.store.rejects import WrongFormat
from tamiz.stream.chores import Chores
from tamiz.stream.chunks import StretchApp, StretchSchema
from tamiz.stream.cluster import Cluster, tls_context
from tamiz.stream.pipeline import Pipeline

log = logging.getLogger(__name__)
_WATCH_EVERY_S = 0.1
_DRAIN_S = 12.0
_LEAVE_GROUP_S = 8.0
_STALLED_S = 600.0
_FOR_EVER_S = 2_000_000.0


def _credentials(settings: Settings) -> faust.SASLCredentials | faust.SSLCredentials | None:
    security, context = settings.kafka, tls_context(settings.kafka)
    if security.username:
        login = {"username": security.username, "password": security.password}
        return faust.SASLCredentials(
            **login, mechanism=security.sasl_mechanism, ssl_context=context
        )
    return faust.SSLCredentials(context) if context else None


def _app(settings: Settings, pipeline: Pipeline) -> StretchApp:
    app = StretchApp(
        settings.group,
        broker=[f"kafka://{server}" for server in settings.brokers],
        broker_client_id="tamiz",
        broker_credentials=_credentials(settings),
        # A worker that waits for the database stays in its group, however long that takes.
        broker_max_poll_interval=_FOR_EVER_S,
        broker_max_poll_records=settings.batch_size,
        broker_session_timeout=settings.session_timeout_s,
        broker_rebalance_timeout=settings.session_timeout_s,
        broker_heartbeat_interval=min(3.0, settings.session_timeout_s / 6),
        broker_request_timeout=settings.session_timeout_s + 10,
        # This is how soon new partitions are noticed.
        consumer_metadata_max_age_ms=int(settings.session_timeout_s * 1000),
        # An agent that is restarted would go on after the messages that it dropped.
        agent_supervisor=mode.CrashingSupervisor,
        stream_buffer_maxsize=4,
        stream_recovery_delay=0,
        stream_wait_empty=False,
        table_standby_replicas=0,
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
    )
    loop = asyncio.get_running_loop()
    topics = app.topic(*(topic.name for topic in settings.topics), schema=StretchSchema())

    @app.agent(topics, name="moderate")
    async def moderate(stream: faust.StreamT[Stretch]) -> None:
        async for event in stream.noack().events():  # type: ignore[attr-defined]
            acknowledge = partial(loop.call_soon_threadsafe, event.ack)
            await asyncio.to_thread(pipeline.submit, event.value, acknowledge)

    return app


async def _serve(
    settings: Settings, processor: Processor, engine: Engine, cluster: Cluster, health: Health
) -> BaseException | None:
    pipeline, chores = (
        Pipeline(settings, processor, health),
        Chores(settings, engine, cluster, health),
    )
    inspect = partial(cluster.extents, [topic.name for topic in settings.topics])

    def resume() -> Mapping[Partition, tuple[offsets.Position, Extent]]:
        with health.attempt("seek"):
            return offsets.resume(engine, inspect)

    app = _app(settings, pipeline)
    app.resume, app.topic_ids = resume, lambda: cluster.topic_ids
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    starting = asyncio.create_task(app.start())
    failure: BaseException | None = None
    excused_at = time.monotonic()
    while not (stop.is_set() or failure):
        await asyncio.sleep(_WATCH_EVERY_S)
        now = health.beat_at = time.monotonic()
        joined = app.consumer_generation_id and not app.rebalancing
        health.report("group", None if joined else "joining the consumer group")
        if health.waiting.keys() - {"group", "relay"} or (joined and app.unassigned):
            excused_at = now
        failure = (
            pipeline.failure
            or chores.failure
            or app.failure()
            or (starting.exception() if starting.done() else None)
        )
        if now - max(app.polled_at, excused_at) > _STALLED_S:
            failure = TamizError(
                f"nothing was fetched for {_STALLED_S:.0f} s, though every server answers"
            )
    app.consumer.stop_flow()
    await asyncio.to_thread(pipeline.close, 0 if failure else _DRAIN_S)
    # With the broker gone Faust never finishes stopping, and nothing is lost by not waiting.
    await asyncio.wait([asyncio.create_task(app.stop())], timeout=_LEAVE_GROUP_S)
    return failure or pipeline.failure


def run(settings: Settings, health: Health) -> None:
    """Until SIGTERM or SIGINT. Threads are left behind, so the caller must then exit."""
    engine = database.connect(settings.database_url, settings.session_timeout_s)
    cluster, moderator = Cluster(settings), Moderator.from_settings(settings)
    names = [topic.name for topic in settings.topics]
    log.info(
        "starting",
        extra={
            "topics": names,
            "model": moderator.model_version,
            "policy": moderator.policy_version,
        },
    )
    serving = _serve(settings, Processor(settings, moderator, engine), engine, cluster, health)
    settle()
    failure = asyncio.new_event_loop().run_until_complete(serving)
    if isinstance(failure, WrongFormat):
        advice = likely_format(failure.example) or "check the topic's format and fields"
        raise TamizError(f"{failure}; {advice}. No offset was advanced") from failure
    if isinstance(failure, TamizError):
        raise failure
    if failure:
        log.error("cannot go on", exc_info=failure)
        raise TamizError(
            f"the worker cannot go on: {type(failure).__name__}: {failure}"
        ) from failure
    log.info("stopped")
