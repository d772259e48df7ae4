"""An error, in the form that its caller reads: a page, or JSON as Google's APIs write it."""

import logging
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.exceptions import HTTPException

from tamiz import errors
from tamiz.web import access
from tamiz.web.rendering import page

log = logging.getLogger(__name__)
_CODES = {
    errors.BadRequest: 400,
    access.Unknown: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooMany: 429,
}
_STATUSES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    409: "ABORTED",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    503: "UNAVAILABLE",
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}
_FOR_PROGRAMS = ("/api/", "/openapi.json", "/healthz", "/readyz", *access.PERSPECTIVE)


def first_problem(problems: Sequence[Any]) -> str:
    """Of those that pydantic found. It names the field, and never quotes its value."""
    where = ".".join(str(part)[:64] for part in problems[0]["loc"] if part not in ("body", "query"))
    return f"{where or 'the body'}: {problems[0]['msg']}"


def explained(error: Exception) -> tuple[int, str]:
    if isinstance(error, RequestValidationError):
        return 400, first_problem(error.errors())
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    for kind, code in _CODES.items():
        if isinstance(error, kind):
            return code, str(error)
    if isinstance(error, errors.TamizError):  # it names hosts and tables: that is for the operator
        log.warning("cannot answer", extra={"cause": str(error)})
    if isinstance(error, errors.Unavailable):
        return 503, "the database is not available: try again shortly"
    return 500, "the server failed; its log says where"


async def answer(request: Request, error: Exception) -> Response:
    code, message = explained(error)
    if request.scope["path"].startswith(_FOR_PROGRAMS):
        body = {
            "code": code,
            "message": message,
            "status": _STATUSES.get(code, "INVALID_ARGUMENT"),
            "details": getattr(error, "details", []),
        }
        return JSONResponse({"error": body}, code, _HEADERS.get(code))
    if code == 401:
        wanted = request.scope["path"] + f"?{request.url.query}" * bool(request.url.query)
        return RedirectResponse(f"/sign-in?{urlencode({'next': wanted})}", 303)
    return page(request, "failure.html", code, message=message)
