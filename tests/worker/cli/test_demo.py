import json
import os
import re
import signal
from pathlib import Path

import httpx
import psutil
import pytest

from harness import made_up_messages, running, sample_texts, tamiz, wait_until, write_jsonl


def summary(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_the_sample_flags_what_the_library_flags(moderator):
    done = tamiz("demo", "--once")
    flagged = sum(verdict.flagged for verdict in moderator.check(sample_texts()))
    found = summary(done)
    assert (found["messages"], found["rejected"]) == (len(sample_texts()), 0)
    assert found["flagged"] == pytest.approx(flagged, abs=1)
    assert "Who stands out" in done.stdout


def test_30_mb_from_one_user_are_all_accounted_for(tmp_path):
    messages = [
        message | {"user_id": "one", "attachment": "x" * 3000}
        for message in made_up_messages(10_000)
    ]
    huge = {"id": "huge", "user_id": "one", "text": "x" * 2**21}
    file = write_jsonl(tmp_path / "big.jsonl", [*messages, messages[0], huge, "not an object"])
    assert file.stat().st_size > 30e6
    found = summary(tamiz("demo", file, "--once", "--model", "cnn"))
    assert [found[key] for key in ("messages", "users", "rejected", "records")] == [
        10_000,
        1,
        2,
        10_003,
    ]


@pytest.mark.parametrize(
    "stop", [lambda pid: os.killpg(pid, signal.SIGINT), lambda pid: os.kill(pid, signal.SIGTERM)]
)
def test_stopping_the_demo_leaves_no_process_or_data(stop, tmp_path):
    with running("demo", write_jsonl(tmp_path / "in.jsonl", made_up_messages(20_000))) as demo:
        parent = psutil.Process(demo.pid)
        wait_until(lambda: any("worker" in child.cmdline() for child in parent.children()))
        children = parent.children(recursive=True)
        (folder,) = [Path(child.cwd()) for child in parent.children() if child.name() == "postgres"]
        stop(demo.pid)
        assert demo.wait(60) != 0
    assert not psutil.wait_procs(children, timeout=5)[1]
    assert not folder.exists()


def test_a_worker_that_cannot_start_fails_the_demo_with_its_reason():
    done = tamiz("demo", "--once", "--model", "nothing")
    assert (done.returncode, "unknown model 'nothing'" in done.stderr) == (1, True)


def test_the_demo_ends_in_a_filled_console_that_its_link_signs_into(tmp_path):
    log = tmp_path / "log"
    with (
        log.open("w") as output,
        running("demo", "--port", 0, "--model", "cnn", log=output) as demo,
    ):
        try:
            link = wait_until(lambda: re.search(r"console: (\S+)\n", log.read_text()))[1]
            with httpx.Client(follow_redirects=True, timeout=60) as client:
                queue = client.get(link)
                worse = client.get(queue.url.join("/api/v1/reports/ranking?order=rise")).json()
        finally:
            demo.terminate()
            demo.wait(60)
    assert "7 copies, 7 accounts" in queue.text
    assert "rustfang99" in [each["user_id"] for each in worse["users"]]
