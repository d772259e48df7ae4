"""Who is calling. All but a few paths need a key or a session, before their body is read."""

import asyncio
import hmac
from collections.abc import Awaitable, Callable
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool

from tamiz.errors import Forbidden, TamizError
from tamiz.roles import Caller, Role
from tamiz.store import accounts, sessions
from tamiz.web.service import Service

COOKIE = "tamiz_session"
PUBLIC = ("/healthz", "/readyz", "/sign-in", "/sign-in/link")
STATIC = "/static"
PERSPECTIVE = ("/v1alpha1/", "/$discovery/")
_SAFE_METHODS = ("GET", "HEAD")


class Unknown(TamizError):
    """The caller has no valid key or session."""


def csrf_token(request: Request) -> str:
    return hmac.new(request.cookies.get(COOKIE, "").encode(), b"csrf", "sha256").hexdigest()


def _key(request: Request) -> str | None:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return key.strip()
    if request.scope["path"].startswith(PERSPECTIVE):  # elsewhere, a key has no place in a URL
        return request.query_params.get("key") or request.headers.get("x-goog-api-key")
    return None


def _from_another_site(request: Request) -> bool:
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and urlsplit(origin).netloc != request.headers.get("host")


def _look_up(service: Service, key: str | None, cookie: str) -> Caller | None:
    with service.transaction() as connection:
        if key is not None:
            return accounts.by_key(connection, key)
        return sessions.by_cookie(connection, cookie)


async def _caller(service: Service, key: str | None, cookie: str) -> Caller | None:
    """Requests that come with one secret at the same moment share a query. Nothing is cached."""
    asking, secret = service.looking_up, (key, cookie)
    if secret not in asking:
        asking[secret] = asyncio.ensure_future(run_in_threadpool(_look_up, service, key, cookie))
        asking[secret].add_done_callback(lambda _: asking.pop(secret))
    return await asyncio.shield(asking[secret])


async def identify(service: Service, request: Request) -> None:
    path, key, cookie = request.scope["path"], _key(request), request.cookies.get(COOKIE, "")
    request.state.forgeable = key is None and request.method not in _SAFE_METHODS
    if request.state.forgeable and _from_another_site(request):
        raise Forbidden("another site may not send this request")
    if path in PUBLIC or path.startswith(f"{STATIC}/"):
        return
    caller = await _caller(service, key, cookie) if key or cookie else None
    if caller is None:
        raise Unknown("the key is not valid" if key else "sign in, or send a key")
    request.state.caller = caller


def _with_role(role: Role) -> Callable[[Request], Awaitable[Caller]]:
    async def checked(request: Request) -> Caller:
        caller: Caller = request.state.caller
        caller.require(role)
        if request.state.forgeable:
            given = request.headers.get("x-csrf-token") or (await request.form()).get("csrf")
            if not hmac.compare_digest(
                str(given).encode(errors="replace"), csrf_token(request).encode()
            ):
                raise Forbidden("this form is from an earlier session: load the page again")
        return caller

    return checked


AsScorer = Annotated[Caller, Depends(_with_role("scorer"))]
AsViewer = Annotated[Caller, Depends(_with_role("viewer"))]
AsModerator = Annotated[Caller, Depends(_with_role("moderator"))]
