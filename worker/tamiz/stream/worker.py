"""The Faust agent, and the process around it."""

import asyncio
import logging
import signal
from functools import partial

import faust
import mode
from sqlalchemy import Engine

from tamiz.errors import TamizError
from tamiz.moderator import Moderator
from tamiz.settings import Settings
from tamiz.store.offsets import stored_offsets
from tamiz.stream.chunks import Chunk, ChunkApp, ChunkSchema
from tamiz.stream.pipeline import Pipeline

log = logging.getLogger(__name__)
_WATCH_EVERY_S = 0.1
_DRAIN_S = 15.0
_LEAVE_GROUP_S = 8.0


def _app(settings: Settings, engine: Engine, pipeline: Pipeline) -> ChunkApp:
    app = ChunkApp(
        settings.group,
        broker=[f"kafka://{server}" for server in settings.brokers],
        broker_client_id="tamiz",
        broker_max_poll_records=settings.batch_size,
        broker_session_timeout=settings.session_timeout_s,
        broker_rebalance_timeout=settings.session_timeout_s,
        broker_heartbeat_interval=min(3.0, settings.session_timeout_s / 4),
        broker_request_timeout=settings.session_timeout_s + 10,
        consumer_auto_offset_reset="earliest",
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
    app.stored_offsets = partial(stored_offsets, engine)
    loop = asyncio.get_running_loop()

    @app.agent(
        app.topic(*(topic.name for topic in settings.topics), schema=ChunkSchema()), name="moderate"
    )
    async def moderate(stream: faust.StreamT[Chunk]) -> None:
        async for event in stream.noack().events():  # type: ignore[attr-defined]
            await asyncio.to_thread(
                pipeline.submit, event.value, partial(loop.call_soon_threadsafe, event.ack)
            )

    return app


async def _serve(settings: Settings, engine: Engine, pipeline: Pipeline) -> BaseException | None:
    app = _app(settings, engine, pipeline)
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    starting = asyncio.create_task(app.start())
    failure = None
    while not (stop.is_set() or failure):
        await asyncio.sleep(_WATCH_EVERY_S)
        failure = (
            pipeline.failure or app.failure() or (starting.exception() if starting.done() else None)
        )
    app.consumer.stop_flow()
    await asyncio.to_thread(pipeline.close, _DRAIN_S)
    # With the broker gone Faust never finishes stopping, and nothing is lost by not waiting.
    await asyncio.wait([asyncio.create_task(app.stop())], timeout=_LEAVE_GROUP_S)
    return failure or pipeline.failure


def run(settings: Settings, moderator: Moderator, engine: Engine) -> None:
    """Until SIGTERM or SIGINT. Faust may leave threads behind, so the caller must then exit."""
    topics = ", ".join(topic.name for topic in settings.topics)
    log.info("reading %s with %s", topics, moderator.model_version)
    failure = asyncio.new_event_loop().run_until_complete(
        _serve(settings, engine, Pipeline(settings, moderator, engine))
    )
    if isinstance(failure, TamizError):
        raise failure
    if failure:
        raise TamizError(
            f"the worker cannot go on: {type(failure).__name__}: {failure}"
        ) from failure
