"""The routes, put together."""

from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from tamiz.web import access, failures
from tamiz.web.api import answers, perspective, reports, review, score
from tamiz.web.gate import Gate
from tamiz.web.pages import reports as report_pages
from tamiz.web.pages import review as review_page
from tamiz.web.pages import sign_in, trying
from tamiz.web.service import Served, Service

MOST_BODY_BYTES = 2 << 20
_about = APIRouter(include_in_schema=False)


@_about.get("/healthz", response_class=PlainTextResponse)
async def alive() -> str:
    return "ok\n"


@_about.get("/readyz", response_class=PlainTextResponse)
def ready(service: Served) -> str:
    with service.transaction():
        return "ok\n"


@_about.get("/openapi.json")
def openapi(_: access.AsScorer, request: Request) -> dict[str, Any]:
    return answers.document(request.app)


def create(service: Service) -> FastAPI:
    app = FastAPI(
        title="Tamiz",
        version=version("tamiz"),
        openapi_url=None,  # FastAPI's own routes have no access check, and load from other sites
        max_body_size=MOST_BODY_BYTES,
        strict_content_type=False,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # spans would hold URLs
        exception_handlers=dict.fromkeys((HTTPException, RequestValidationError), failures.answer),
    )
    app.state.service = service
    for module in (score, perspective, review, reports, review_page, report_pages, trying, sign_in):
        app.include_router(module.router)
    app.include_router(_about)
    app.mount(access.STATIC, StaticFiles(packages=[("tamiz.web", "static")]))
    app.add_middleware(Gate, service=service)
    return app
