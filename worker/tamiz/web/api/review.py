"""The review queue, for other tools."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Response
from pydantic import Field

from tamiz.store import audit, cases, decisions, leases, queue
from tamiz.web.access import AsModerator, AsViewer
from tamiz.web.api import answers
from tamiz.web.parameters import Filters, Id, Note, Strict
from tamiz.web.service import Served

router = APIRouter(prefix="/api/v1", tags=["Review"])


class Listing(Filters):
    limit: Annotated[int, Field(ge=1, le=200)] = 50


class Claim(Filters):
    count: Annotated[int, Field(ge=1, le=50)] = 1


class Held(Strict):
    lease: UUID


class Ruling(Held):
    action: decisions.Action
    note: Note | None = None


@router.get("/queue", responses=answers.gives(list[queue.Waiting]))
def waiting(_: AsViewer, service: Served, query: Annotated[Listing, Query()]) -> Response:
    """The first entries, worst first. This claims none."""
    with service.transaction() as connection:
        filters = query.resolved(service, connection)
        return answers.json(queue.waiting(connection, filters, query.limit))


@router.post("/queue/claim", responses=answers.gives(list[cases.Case]))
def claim(caller: AsModerator, service: Served, body: Claim | None = None) -> Response:
    """Lease the worst entries that nobody holds."""
    body = body or Claim()
    with service.transaction() as connection:
        filters, seconds = body.resolved(service, connection), service.settings.web.lease_s
        taken = leases.claim(connection, caller, filters, body.count, seconds)
        found = [cases.read(connection, lease) for lease in taken]
    return answers.json([case for case in found if case])


@router.post("/queue/skip", status_code=204)
def skip(caller: AsModerator, service: Served, body: Held) -> None:
    """Leave an entry to others."""
    with service.transaction() as connection:
        leases.skip(connection, caller, body.lease)


@router.post("/decisions", responses=answers.gives(audit.Decision))
def decide(caller: AsModerator, service: Served, body: Ruling) -> Response:
    """409 if the lease is lost, or the message was edited or deleted since the claim."""
    with service.transaction() as connection:
        made = decisions.decide(
            connection, caller, body.lease, body.action, body.note, announce=service.announce
        )
    return answers.json(made)


@router.post("/decisions/{decision}/undo", responses=answers.gives(audit.Decision))
def undo(caller: AsModerator, service: Served, decision: Id) -> Response:
    """Take back a decision of your own, or as an admin anyone's."""
    with service.transaction() as connection:
        made = decisions.undo(connection, caller, decision, announce=service.announce)
    return answers.json(made)
