"""What pages and the API both take from a request."""

from datetime import date
from enum import IntEnum
from typing import Annotated, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from sqlalchemy import Connection

from tamiz.ingest.messages import EARLIEST, LATEST, LONGEST_ID, lang_of, storable
from tamiz.store import queue, users
from tamiz.web.service import Service

_Value = TypeVar("_Value")
_BIGINT = 2**63
_STORABLE = BeforeValidator(lambda value: storable(value) if isinstance(value, str) else value)
Text = Annotated[str, _STORABLE]
Name = Annotated[str, Field(min_length=1, max_length=2 * LONGEST_ID), _STORABLE]
Note = Annotated[str, Field(max_length=1000), _STORABLE]
Id = Annotated[int, Field(ge=-_BIGINT, lt=_BIGINT)]
Day = Annotated[date, Field(ge=EARLIEST.date(), le=LATEST.date())]
# A form sends its empty fields too.
Blankable = Annotated[_Value | None, BeforeValidator(lambda value: None if value == "" else value)]


class Days(IntEnum):
    DAY = 1
    WEEK = 7
    MONTH = 30


class Strict(BaseModel):
    """A misspelt field is an error: a filter that is ignored would hand out the wrong items."""

    model_config = ConfigDict(extra="forbid")


class Filters(Strict):
    lang: Blankable[Name] = None
    category: Blankable[queue.Category] = None
    level: Blankable[queue.Level] = None
    channel: Blankable[Name] = None
    user: Blankable[Name] = Field(default=None, description="ID, or PLATFORM:ID")
    escalated: bool = False

    def resolved(self, service: Service, connection: Connection) -> queue.Filters:
        return queue.Filters(
            lang_of({"lang": self.lang}) or self.lang,
            self.category,
            self.level,
            self.channel,
            users.find(connection, self.user, service.settings.platforms) if self.user else None,
            self.escalated,
        )
