"""What every route may use."""

from asyncio import Future
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request
from sqlalchemy import Connection, Engine

from tamiz.roles import Caller
from tamiz.settings import Settings
from tamiz.store.database import transaction
from tamiz.web.scoring import Scoring


@dataclass(frozen=True)
class Service:
    settings: Settings
    engine: Engine
    scoring: Scoring
    reading_all: Scoring
    """Runs the model on every text, even where the lexicon would spare it some."""
    looking_up: dict[tuple[str | None, str], Future[Caller | None]] = field(default_factory=dict)

    def transaction(self) -> AbstractContextManager[Connection]:
        return transaction(self.engine)

    @property
    def announce(self) -> bool:
        return bool(self.settings.verdict_topic)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
