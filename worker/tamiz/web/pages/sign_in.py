"""Signing in and out, and an account's preferences."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from tamiz.errors import TooMany
from tamiz.store import accounts, sessions
from tamiz.web.access import COOKIE, AsViewer
from tamiz.web.parameters import Text
from tamiz.web.rendering import page
from tamiz.web.service import Served

router = APIRouter(include_in_schema=False)
_OUR_PATH = re.compile(r"/(\w[\w/-]*)?(\?[!-~]*)?", re.ASCII)
Field = Annotated[Text, Form()]


def _go_to(path: str) -> Response:
    return RedirectResponse(path if _OUR_PATH.fullmatch(path) else "/", 303)


def _signed_in(request: Request, secret: str, path: str) -> Response:
    response = _go_to(path)
    response.set_cookie(
        COOKIE,
        secret,
        max_age=sessions.SESSION_HOURS * 3600,
        secure=request.url.scheme == "https",
        httponly=True,
        samesite="lax",
    )
    return response


@router.get("/sign-in")
def form(request: Request, next: Text = "/") -> Response:
    return page(request, "sign_in.html", next=next, name="", problem=None)


@router.post("/sign-in")
def sign_in(
    request: Request, service: Served, name: Field = "", password: Field = "", next: Field = "/"
) -> Response:
    status, problem = 401, "the name or the password is wrong"
    try:
        address = request.client.host if request.client else ""
        if secret := sessions.sign_in(service.engine, name, password, address):
            return _signed_in(request, secret, next)
    except TooMany as error:
        status, problem = 429, str(error)
    return page(request, "sign_in.html", status, next=next, name=name, problem=problem)


@router.get("/sign-in/link")
def follow_link(request: Request, service: Served, token: str = "") -> Response:
    with service.transaction() as connection:
        secret = sessions.follow_link(connection, token)
    if secret:
        return _signed_in(request, secret, "/")
    return page(request, "sign_in.html", 401, next="/", name="", problem="that link has expired")


@router.post("/sign-out")
def sign_out(_: AsViewer, request: Request, service: Served) -> Response:
    with service.transaction() as connection:
        sessions.sign_out(connection, request.cookies.get(COOKIE, ""))
    response = _go_to("/sign-in")
    response.delete_cookie(COOKIE)
    return response


@router.post("/preferences")
def prefer(
    caller: AsViewer, service: Served, blur: Annotated[bool, Form()], next: Field = "/"
) -> Response:
    with service.transaction() as connection:
        accounts.set_blur(connection, caller.name, blur)
    return _go_to(next)
