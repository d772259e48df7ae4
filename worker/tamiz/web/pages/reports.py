"""The pages that leads read."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from tamiz.store import audit, overview, rankings, reports, users
from tamiz.web.access import AsViewer
from tamiz.web.pages import charts
from tamiz.web.parameters import Blankable, Day, Days, Id, Name
from tamiz.web.rendering import page
from tamiz.web.service import Served

router = APIRouter(include_in_schema=False)
_LOG_PAGE = 50
_LEVELS = ("severe", "moderate", "harmless")


@router.get("/")
def home(caller: AsViewer) -> Response:
    return RedirectResponse("/queue" if caller.can("moderator") else "/overview", 303)


@router.get("/overview")
def platform_overview(
    request: Request,
    _: AsViewer,
    service: Served,
    days: Days = Days.MONTH,
    until: Blankable[Day] = None,
) -> Response:
    threshold = service.settings.policy.flag_score
    with service.transaction() as connection:
        found = overview.overview(connection, until or reports.today(), days.value, threshold)
    messages = {each.day: [each.messages] for each in found.traffic}
    flags = {each.day: [each.severe, each.moderate] for each in found.traffic}
    return page(
        request,
        "overview.html",
        found=found,
        days=days,
        until=until,
        threshold=threshold,
        traffic=charts.by_day(found.since, found.until, ["messages"], messages),
        flags=charts.by_day(found.since, found.until, _LEVELS[:2], flags),
    )


@router.get("/users")
def ranking(
    request: Request,
    _: AsViewer,
    service: Served,
    days: Days = Days.WEEK,
    until: Blankable[Day] = None,
    order: rankings.Order = "rate",
) -> Response:
    with service.transaction() as connection:
        found = rankings.ranking(connection, until or reports.today(), days.value, order)
    return page(request, "users.html", found=found, days=days, until=until, order=order)


@router.get("/users/report")
def user_report(
    request: Request, _: AsViewer, service: Served, user: Name, until: Blankable[Day] = None
) -> Response:
    with service.transaction() as connection:
        found = users.find(connection, user, service.settings.platforms)
        report = reports.user_report(connection, found, until)
    month = report.windows[-1]
    counts = {
        day.day: [day.severe, day.moderate, day.messages - day.flagged] for day in report.days
    }
    trend = charts.by_day(month.since, month.until, _LEVELS, counts)
    return page(request, "user.html", report=report, until=until, trend=trend)


@router.get("/log")
def audit_log(
    request: Request,
    _: AsViewer,
    service: Served,
    before: Blankable[Id] = None,
    moderator: Blankable[Name] = None,
) -> Response:
    with service.transaction() as connection:
        found = audit.log(connection, _LOG_PAGE + 1, before, moderator)
    return page(
        request,
        "log.html",
        decisions=found[:_LOG_PAGE],
        older=found[_LOG_PAGE - 1].id if found[_LOG_PAGE:] else None,
        before=before,
        moderator=moderator,
    )
