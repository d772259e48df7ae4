"""Reports as JSON and CSV."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from tamiz import spreadsheets
from tamiz.store import audit, overview, rankings, reports, users
from tamiz.web.access import AsViewer
from tamiz.web.api import answers
from tamiz.web.parameters import Blankable, Day, Days, Id, Name
from tamiz.web.service import Served

router = APIRouter(prefix="/api/v1", tags=["Reports"])
Format = Literal["json", "csv"]


@router.get("/reports/user", responses=answers.gives(reports.UserReport, also_csv=True))
def user_report(
    _: AsViewer,
    service: Served,
    user: Name,
    until: Blankable[Day] = None,
    format: Format = "json",
    part: spreadsheets.Part = "counts",
) -> Response:
    """`user` is ID or PLATFORM:ID. A CSV file holds one `part`."""
    with service.transaction() as connection:
        found = users.find(connection, user, service.settings.platforms)
        report = reports.user_report(connection, found, until)
    if format == "csv":
        return answers.csv(spreadsheets.user_report(report, part), f"user-{part}-{report.until}")
    return answers.json(report)


@router.get("/reports/ranking", responses=answers.gives(rankings.Ranking, also_csv=True))
def ranking(
    _: AsViewer,
    service: Served,
    days: Days = Days.WEEK,
    until: Blankable[Day] = None,
    order: rankings.Order = "rate",
    format: Format = "json",
) -> Response:
    """The users who are flagged most often, or with `rise` those who are getting worse."""
    with service.transaction() as connection:
        found = rankings.ranking(connection, until or reports.today(), days.value, order)
    if format == "csv":
        rows = spreadsheets.table(rankings.Ranked.__struct_fields__, found.users)
        return answers.csv(rows, f"users-{found.since}-{found.until}")
    return answers.json(found)


@router.get("/reports/overview", responses=answers.gives(overview.Overview))
def platform_overview(
    _: AsViewer, service: Served, days: Days = Days.MONTH, until: Blankable[Day] = None
) -> Response:
    with service.transaction() as connection:
        threshold = service.settings.policy.flag_score
        found = overview.overview(connection, until or reports.today(), days.value, threshold)
    return answers.json(found)


@router.get("/decisions", responses=answers.gives(list[audit.Decision], also_csv=True))
def audit_log(
    _: AsViewer,
    service: Served,
    before: Blankable[Id] = None,
    moderator: Blankable[Name] = None,
    limit: Annotated[int, Query(ge=1, le=5000)] = 100,
    format: Format = "json",
) -> Response:
    """Newest first. For the next page, give the last id as `before`."""
    with service.transaction() as connection:
        found = audit.log(connection, limit, before, moderator)
    if format == "csv":
        return answers.csv(spreadsheets.table(audit.Decision.__struct_fields__, found), "decisions")
    return answers.json(found)
