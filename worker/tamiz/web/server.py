"""The process around the app."""

import logging
import socket
import time
from threading import Thread

import msgspec
import uvicorn
from sqlalchemy import Engine

from tamiz.errors import TamizError
from tamiz.interpreter import settle
from tamiz.moderator import Moderator
from tamiz.settings import Settings, Terms, Web
from tamiz.store import rankings, retention
from tamiz.web.app import create
from tamiz.web.scoring import Scoring
from tamiz.web.service import Service

log = logging.getLogger(__name__)
_CHORES_EVERY_S = 5
_DRAIN_S = 10
_BACKLOG = 2048


def listen(web: Web) -> socket.socket:
    family = socket.AF_INET6 if ":" in web.host else socket.AF_INET
    try:
        listener = socket.create_server((web.host, web.port), family=family, backlog=_BACKLOG)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise TamizError(
            f"cannot listen on {web.host}:{web.port}: {cause}; choose another --host or --port"
        ) from error
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _chores(engine: Engine) -> None:
    while True:
        try:
            retention.drop_lapsed(engine)
            rankings.renew(engine)
        except TamizError as error:
            log.warning("a chore failed", extra={"cause": str(error)})
        time.sleep(_CHORES_EVERY_S)


def service(settings: Settings, engine: Engine) -> Service:
    scoring = reading_all = Scoring(Moderator.from_settings(settings))
    if settings.lexicon.suspects_only:
        plain = msgspec.structs.replace(settings, lexicon=Terms())
        reading_all = Scoring(Moderator.from_settings(plain))
    return Service(settings, engine, scoring, reading_all)


def server(served: Service) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(
            create(served),
            log_config=None,
            access_log=False,  # it would print keys; the gate logs instead
            lifespan="off",
            ws="none",
            server_header=False,
            forwarded_allow_ips=list(served.settings.web.proxies),
            timeout_graceful_shutdown=_DRAIN_S,
        )
    )


def run(served: Service, listener: socket.socket) -> None:
    """Until SIGTERM or SIGINT."""
    Thread(target=_chores, args=[served.engine], name="chores", daemon=True).start()
    running = server(served)
    settle()
    running.run([listener])
