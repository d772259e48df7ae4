"""What every request passes through: the access check, protective headers, and the log."""

import logging
import time

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tamiz.errors import TamizError
from tamiz.web import access, failures
from tamiz.web.service import Service

log = logging.getLogger(__name__)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]
# Some of Perspective's clients run in a browser. With a wildcard, it sends no cookies.
_FOR_ANY_SITE = [(b"access-control-allow-origin", b"*"), (b"access-control-allow-headers", b"*")]
_PROBES = ("/healthz", "/readyz")


class Gate:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, started, status = Request(scope), time.perf_counter(), 0
        keep = b"no-cache" if scope["path"].startswith(access.STATIC) else b"no-store"

        async def with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *_HEADERS, (b"cache-control", keep)]
                if scope["path"].startswith(access.PERSPECTIVE):
                    message["headers"] += _FOR_ANY_SITE
            await send(message)

        try:
            await access.identify(self._service, request)
            await self._app(scope, receive, with_headers)
        except Exception as error:
            if not isinstance(error, TamizError):
                log.exception("a request failed")
            if not status:
                await (await failures.answer(request, error))(scope, receive, with_headers)
        if scope["path"] not in _PROBES:
            # The route's pattern and no more: a URL can hold a key, a link's secret or a user's id.
            details = {
                "method": scope["method"],
                "route": getattr(scope.get("route"), "path", None),
                "status": status,
                "caller": getattr(scope["state"].get("caller"), "name", None),
                "ms": round((time.perf_counter() - started) * 1000, 1),
            }
            log.info("request", extra=details)
        return None
