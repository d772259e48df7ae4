import json
import logging
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from harness import free_port, query, running, tamiz, wait_until
from judged import said, write
from tamiz.store import accounts, database, sessions

OPEN = {"/healthz", "/readyz", "/sign-in", "/sign-in/link", "/static"}
SCORING = {
    "/api/v1/score",
    "/api/v1/score/batch",
    "/v1alpha1/comments:analyze",
    "/$discovery/rest",
    "/openapi.json",
}
VIEWERS_POST = {"/try", "/preferences", "/sign-out"}


def routes(site):
    found = {
        (method, route.path.replace("{decision}", "1"))
        for route in iter_route_contexts(site.app.routes)
        if route.path not in OPEN
        for method in route.methods
    }
    assert len(found) > 20
    return found


def test_no_route_answers_without_a_login_or_a_valid_key(site):
    strangers = (
        site.client(),
        site.client(headers={"Authorization": "Bearer tmz_wrong"}),
        site.client(cookies={"tamiz_session": "wrong"}, params={"key": "wrong"}),
    )
    for method, path in routes(site) | {("GET", "/docs"), ("GET", "/redoc")}:
        for client in strangers:
            answer = client.request(method, path, content="{")
            assert answer.status_code == 401 or answer.headers["location"].startswith("/sign-in?")
    assert [strangers[0].get(path).text for path in ("/healthz", "/readyz")] == ["ok\n"] * 2


def test_every_route_checks_the_role_and_the_csrf_token(site):
    scorer, viewer = site.with_key("scorer"), site.with_key("viewer")
    admin = site.signed_in("boss", "admin")
    for method, path in routes(site):
        assert (scorer.request(method, path).status_code == 403) == (path not in SCORING), path
        changes = method == "POST" and path not in SCORING | VIEWERS_POST
        assert (viewer.request(method, path).status_code == 403) == changes, path
        if method == "POST":
            assert admin.post(path, data={"csrf": "wrong"}).status_code == 403, path
    assert admin.post("/api/v1/queue/claim", headers={"X-CSRF-Token": admin.csrf}).json() == []


@pytest.mark.parametrize("header", [{"Sec-Fetch-Site": "same-site"}, {"Origin": "null"}])
def test_another_site_cannot_sign_a_browser_in(site, header):
    site.account("mia", "viewer")
    form = {"name": "mia", "password": site.password}
    assert site.client().post("/sign-in", data=form, headers=header).status_code == 403


@pytest.mark.parametrize(
    ("wanted", "given"),
    [("/users?days=1", "/users?days=1"), ("//example.org", "/"), ("/\\example.org", "/")],
)
def test_signing_in_leads_only_to_our_own_pages(site, wanted, given):
    site.account("mia", "viewer")
    form = {"name": " Mia", "password": site.password, "next": wanted}
    answer = site.client().post("/sign-in", data=form)
    assert answer.headers["location"] == given
    assert "HttpOnly" in answer.headers["set-cookie"]


def test_guesses_are_throttled_even_in_parallel_and_a_forwarded_address_is_not_believed(site):
    site.account("mia", "viewer")
    client = site.client()

    def attempt(password, number=0):
        form, forwarded = (
            {"name": "mia", "password": password},
            {"X-Forwarded-For": f"10.0.0.{number}"},
        )
        return client.post("/sign-in", data=form, headers=forwarded).status_code

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(attempt, "abcdefgh", range(8))) == [401] * 5 + [429] * 3
    assert attempt(site.password) == 429
    assert sessions.sign_in(site.engine, "mia", site.password, "another address")
    query(site.engine, "UPDATE sign_in_attempts SET expires_at = now()")
    assert attempt(site.password) == 303


@pytest.mark.parametrize(
    "end",
    [
        lambda site, client, connection: client.post("/sign-out", data={"csrf": client.csrf}),
        lambda site, client, connection: accounts.revoke(connection, "accounts", "mia"),
        lambda site, client, connection: accounts.set_password(connection, "mia", "x" * 12),
        lambda site, client, connection: query(
            site.engine, "UPDATE sessions SET expires_at = now()"
        ),
    ],
)
def test_a_session_ends_on_the_server(site, end):
    client = site.signed_in("mia", "viewer")
    copy = site.client(cookies=dict(client.cookies))
    assert copy.get("/api/v1/queue").status_code == 200
    with database.transaction(site.engine) as connection:
        end(site, client, connection)
    assert copy.get("/api/v1/queue").status_code == 401


def test_a_session_is_no_link(site):
    secret = site.signed_in("mia", "viewer").cookies["tamiz_session"]
    assert site.client().get("/sign-in/link", params={"token": secret}).status_code == 401


def test_large_bodies_are_refused_however_they_are_sent(site):
    client, text = site.with_key("scorer"), json.dumps({"text": "a" * (3 << 20)}).encode()
    for content in (text, iter([text])):
        assert client.post("/api/v1/score", content=content).status_code == 413
    assert site.client().post("/sign-in", data={"name": "a" * (3 << 20)}).status_code == 413


def test_logs_and_tables_hold_no_secret_text_or_user(site, caplog):
    write(site.engine, [said("rude", user="zed")])
    key = site.key("viewer")
    client = site.signed_in("mia", "viewer")
    with caplog.at_level(logging.INFO, "tamiz"):
        comment = {"comment": {"text": "private words"}, "requestedAttributes": {"THREAT": {}}}
        assert client.post(
            "/v1alpha1/comments:analyze", params={"key": key}, json=comment
        ).is_success
        page = client.get("/users/report", params={"user": "zed"})
        wait_until(lambda: "/users/report" in [record.route for record in caplog.records])
    assert "default-src 'none'" in page.headers["content-security-policy"]
    kept = [
        query(site.engine, f"SELECT t::text FROM {t} AS t")
        for t in ("accounts", "api_keys", "sessions")
    ]
    written = str([vars(record) for record in caplog.records] + kept)
    for secret in (key, "private words", "zed'", site.password, client.cookies["tamiz_session"]):
        assert secret not in written


def test_the_commands_grant_and_revoke_what_the_server_then_honours(new_database):
    url, port = new_database(), free_port()
    short = tamiz("accounts", "add", "mia", "--role", "admin", stdin=b"short\n", database_url=url)
    assert (short.returncode, "12 to 256" in short.stderr) == (1, True)
    tamiz("accounts", "add", "mia", "--role", "admin", stdin=b"long enough now\n", database_url=url)
    key = tamiz("keys", "add", "bot", database_url=url).stdout.strip()
    assert json.loads(tamiz("keys", "list", database_url=url).stdout)["role"] == "scorer"
    with (
        running("serve", "--model", "cnn", "--port", port, database_url=url) as process,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}",
            timeout=60,
            transport=httpx.HTTPTransport(retries=8),
        ) as client,
    ):
        assert client.get("/readyz").is_success
        taken = tamiz("serve", "--port", port, database_url=url)
        assert (taken.returncode, "already in use" in taken.stderr) == (1, True)
        request = {"json": {"text": "hi"}, "headers": {"Authorization": f"Bearer {key}"}}
        assert client.post("/api/v1/score", **request).is_success
        tamiz("keys", "revoke", "bot", database_url=url)
        assert client.post("/api/v1/score", **request).status_code == 401
        assert client.post(
            "/sign-in", data={"name": "mia", "password": "long enough now"}
        ).is_redirect
        process.terminate()
        assert process.wait(30) == 143
