"""Working the queue. Each action answers with the next item, so one request is one key press."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Literal, get_args
from uuid import UUID

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel
from sqlalchemy import Connection

from tamiz.errors import BadRequest, Conflict
from tamiz.roles import Caller
from tamiz.store import audit, cases, decisions, leases, queue
from tamiz.web import failures
from tamiz.web.access import AsModerator, AsViewer
from tamiz.web.pages.explaining import reading
from tamiz.web.parameters import Blankable, Filters, Id, Note
from tamiz.web.rendering import page
from tamiz.web.service import Served, Service

router = APIRouter(include_in_schema=False)
_LISTED, _UP_NEXT = 50, 8
_DONE = {"allow": "Allowed", "remove": "Removed", "escalate": "Escalated"}


class Step(BaseModel):
    do: Literal["next", "allow", "remove", "escalate", "skip", "undo", "stop"] = "next"
    lease: Blankable[UUID] = None
    note: Note = ""
    entry: Blankable[Id] = None
    """To open, instead of the worst."""
    decision: Blankable[Id] = None
    """To undo."""


@dataclass(frozen=True)
class _Outcome:
    said: str | None = None
    status: int = 200
    reopen: int | None = None
    skipped: int | None = None


def _messages(count: int) -> str:
    return "1 message" if count == 1 else f"{count:,} messages"


def _act(service: Service, connection: Connection, caller: Caller, step: Step) -> _Outcome:
    if step.do in ("next", "stop"):
        return _Outcome(reopen=step.entry)
    if step.do == "undo" and step.decision:
        made = decisions.undo(connection, caller, step.decision, announce=service.announce)
        said = f"undone: {_messages(made.messages)} back in the queue"
        return _Outcome(said, reopen=decisions.entry_of(connection, made.id))
    if step.do == "undo" or step.lease is None:
        raise BadRequest(f"there is nothing to {step.do}")
    if step.do == "skip":
        return _Outcome("skipped", skipped=leases.skip(connection, caller, step.lease).entry)
    made = decisions.decide(
        connection, caller, step.lease, step.do, step.note.strip(), announce=service.announce
    )
    return _Outcome(f"{_DONE[step.do]} {_messages(made.messages)}")


def _next(
    service: Service, caller: Caller, filters: Filters, outcome: _Outcome, *, stop: bool
) -> leases.Lease | None:
    """In the console a moderator holds one item at a time."""
    seconds = service.settings.web.lease_s
    with service.transaction() as connection:  # on its own, so that a claim holds no other lock
        leases.release_all(connection, caller)
    if stop:
        return None
    with service.transaction() as connection:
        if outcome.reopen is not None:
            with suppress(Conflict):
                return leases.claim_entry(connection, caller, outcome.reopen, seconds)
            return None
        taken = leases.claim(connection, caller, filters.resolved(service, connection), 1, seconds)
        return next(iter(taken), None)


def _show(
    request: Request,
    service: Service,
    caller: Caller,
    filters: Filters,
    lease: leases.Lease | None,
    outcome: _Outcome,
) -> Response:
    with service.transaction() as connection:
        case = cases.read(connection, lease) if lease else None
        listed = queue.waiting(
            connection, filters.resolved(service, connection), _UP_NEXT + 1 if case else _LISTED
        )
        backlog, last = queue.backlog(connection), audit.last_by(connection, caller.name)
    return page(
        request,
        "queue.html",
        outcome.status,
        filters=filters,
        chosen=filters.model_dump(exclude_defaults=True),
        categories=get_args(queue.Category),
        case=case,
        reading=reading(case.text) if case else None,
        seconds_left=(case.expires_at - datetime.now(UTC)).total_seconds() if case else None,
        listed=[each for each in listed if not case or each.entry != case.entry],
        most_counted=queue.MOST_COUNTED,
        backlog=backlog,
        last=last,
        outcome=outcome,
    )


@router.get("/queue")
def look(
    request: Request, caller: AsViewer, service: Served, filters: Annotated[Filters, Query()]
) -> Response:
    """Claims nothing, but shows again what the caller holds."""
    with service.transaction() as connection:
        lease = leases.held(connection, caller, filters.resolved(service, connection))
    return _show(request, service, caller, filters, lease, _Outcome())


@router.post("/queue")
def work(
    request: Request,
    caller: AsModerator,
    service: Served,
    filters: Annotated[Filters, Query()],
    step: Annotated[Step, Form()],
) -> Response:
    try:
        with service.transaction() as connection:
            outcome = _act(service, connection, caller, step)
    except (Conflict, BadRequest) as error:
        status, why = failures.explained(error)
        outcome = _Outcome(f"nothing was changed: {why}", status)
    lease = _next(service, caller, filters, outcome, stop=step.do == "stop")
    if not lease and step.do == "next":
        why = "that item is taken or decided" if step.entry else "nothing here is free to review"
        outcome = _Outcome(why)
    return _show(request, service, caller, filters, lease, outcome)
