import asyncio
import json
import os
import re
import subprocess
from threading import Event

import msgspec
import pytest

from harness import blocks, sample_texts
from judged import said, write
from tamiz.errors import TooMany
from tamiz.web import scoring as batching


def test_scores_are_the_librarys(site, cnn):
    client, texts = site.with_key("scorer"), [*sample_texts(), "", "nul \x00"]
    expected = cnn.check(text.replace("\x00", "\ufffd") for text in texts)
    many = client.post("/api/v1/score/batch", json={"texts": texts}).json()
    assert [each["score"] for each in many] == pytest.approx([e.score for e in expected], abs=1)
    one = client.post("/api/v1/score", content=r'{"text": "you idiot \ud800", "lang": "en-GB"}')
    assert one.json() == json.loads(msgspec.json.encode(*cnn.check(["you idiot \ufffd"], ["en"])))


@pytest.mark.parametrize(
    ("path", "body", "named"),
    [
        ("score", '{"text": 5}', "text"),
        ("score", '{"text": "a", "langs": "en"}', "langs"),
        ("score", "{", "JSON"),
        ("score", "[" * 100_000, "body"),
        ("score/batch", '{"texts": ["a"], "langs": []}', "as long as"),
        ("score/batch", json.dumps({"texts": ["a"] * 1001}), "at most 1000"),
        ("queue/claim", '{"language": "es"}', "language"),
        ("decisions", '{"lease": "x", "action": "remove"}', "lease"),
        (f"decisions/{2**70}/undo", "", "decision"),
    ],
    ids=lambda each: each[:20],
)
def test_a_bad_request_is_told_why(site, path, body, named):
    answer = site.with_key("admin").post(f"/api/v1/{path}", content=body)
    assert (answer.status_code, named in answer.json()["error"]["message"]) == (400, True)


def test_requests_that_wait_share_a_batch_and_one_that_breaks_fails_alone(cnn):
    sizes, go = [], Event()

    class Watched:
        def check(self, texts, langs):
            sizes.append(len(texts))
            go.wait()
            if "broken" in texts:
                raise ValueError
            return cnn.check(texts, langs)

    async def ask():
        scoring = batching.Scoring(Watched())
        first = asyncio.create_task(scoring.check(["hello"]))
        while not sizes:
            await asyncio.sleep(0.01)
        rest = [asyncio.create_task(scoring.check([t])) for t in ("you idiot", "broken", "hi")]
        await asyncio.sleep(0)
        with pytest.raises(TooMany):
            await scoring.check(["a"] * batching.MOST_WAITING)
        go.set()
        return await asyncio.gather(first, *rest, return_exceptions=True)

    _, rude, broken, kind = asyncio.run(ask())
    assert sizes[:2] == [1, 3]
    assert (rude[0].flagged, type(broken), kind[0].flagged) == (True, ValueError, False)


def test_a_program_claims_decides_undoes_and_reads_the_reports(site):
    write(site.engine, [said("vile", user="a/b?c"), said("rude", "m2", lang="es")])
    client = site.with_key("moderator", "bot")
    (other,) = client.post("/api/v1/queue/claim", json={"lang": "es"}).json()
    assert client.post("/api/v1/queue/skip", json={"lease": other["lease"]}).status_code == 204
    (case,) = client.post("/api/v1/queue/claim", json={"count": 5}).json()
    assert [each["held_by"] for each in client.get("/api/v1/queue").json()] == ["key:bot", None]
    ruling = {"lease": case["lease"], "action": "remove"}
    made = client.post("/api/v1/decisions", json=ruling).json()
    assert client.post("/api/v1/decisions", json=ruling).status_code == 409

    day = {"until": "2026-03-01"}
    report = client.get("/api/v1/reports/user", params=day | {"user": "a/b?c"}).json()
    assert [each["confirmed"] for each in report["windows"]] == [1, 1, 1]
    assert len(client.get("/api/v1/reports/ranking", params=day).json()["users"]) == 2
    assert client.get("/api/v1/reports/overview", params=day).json()["outcomes"]["precision"] == 1
    assert client.get("/api/v1/reports/user", params={"user": "no\x00one"}).status_code == 404

    client.post(f"/api/v1/decisions/{made['id']}/undo")
    log = client.get("/api/v1/decisions").json()
    assert [(each["action"], each["undone"]) for each in log] == [("undo", False), ("remove", True)]


def test_the_openapi_document_is_whole(site):
    answer = site.with_key("scorer").get("/openapi.json")
    schemas = answer.json()["components"]["schemas"]
    assert {"Verdict", "Case", "UserReport", "Ruling"} <= schemas.keys()
    assert set(re.findall(r'#/components/schemas/([^"]+)', answer.text)) <= schemas.keys()


def test_while_the_database_is_away_the_server_says_so_and_then_recovers(site, server):
    client = site.with_key("viewer")
    with server.stopped():
        codes = [client.get(path).status_code for path in ("/healthz", "/readyz", "/queue")]
    assert (codes, client.get("/queue").status_code) == ([200, 503, 503], 200)


def test_the_manuals_examples_run(site):
    names = {"URL": site.url, "KEY": site.key("moderator")}
    write(site.engine, [said("rude")])
    (script,) = blocks("api.md", "sh")
    printed = subprocess.check_output(["sh", "-ec", script], env=os.environ | names, text=True)
    assert ('"flagged":true' in printed, '"lease"' in printed) == (True, True)
    exec(*blocks("api.md", "python"), names)
    names["client"].close()
    assert names["toxicity"] > 0.6
