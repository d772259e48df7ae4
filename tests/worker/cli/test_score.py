import gzip
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

from harness import COMMAND, tamiz


def test_verdicts_come_in_order_and_a_bad_line_costs_only_itself():
    lines = b'{"id": 7, "text": "you stupid idiot", "lang": "en"}\n'
    lines += b'{"text": \n\n{"id": "x"}\n{"text": "hola"}\n'
    done = tamiz("score", stdin=gzip.compress(lines))
    first, second = map(json.loads, done.stdout.splitlines())
    assert list(first) == [
        *("id", "lang", "score", "level", "flagged", "abusive", "categories", "target"),
        *("sentiment", "spans", "reasons", "model"),
    ]
    assert (first["id"], first["flagged"], second["id"], second["flagged"]) == (
        "7",
        True,
        "4",
        False,
    )
    assert first["model"].startswith("transformer-")
    assert [line.split(": ")[1:3] for line in done.stderr.splitlines()] == [
        ["line 2", "not JSON"],
        ["line 4", "text is missing"],
    ]
    assert done.returncode == 1


def test_a_pipe_is_answered_line_by_line():
    with subprocess.Popen(
        [*COMMAND, "score", "--model", "cnn"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as scorer:
        for text, flagged in ((b"good morning\n", False), (b"you stupid idiot\n", True)):
            scorer.stdin.write(text)
            scorer.stdin.flush()
            assert json.loads(scorer.stdout.readline())["flagged"] == flagged
    assert scorer.returncode == 0


def test_a_terminal_gets_a_table_in_which_text_cannot_act():
    ours, theirs = pty.openpty()
    text = "[bold]hi\x1b]0;owned\x07\x9b2J"
    process = subprocess.Popen([*COMMAND, "score", "--model", "cnn", "--text", text], stdout=theirs)
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while part := os.read(ours, 4096):
            shown += part
    os.close(ours)
    assert process.wait() == 0
    assert "Score" in shown.decode()
    assert "[bold]hi\ufffd]0;owned\ufffd\ufffd2J" in shown.decode()


def test_help_imports_nothing_heavy_and_scoring_no_training_library():
    def imported(code):
        done = subprocess.run(
            [sys.executable, "-c", f"import sys; {code}; print(*sys.modules)"], capture_output=True
        )
        assert done.returncode == 0
        return set(done.stdout.decode().split())

    assert not imported("import tamiz.cli") & {"torch", "numpy", "faust", "kafka", "sqlalchemy"}
    scoring = imported("import tamiz; tamiz.Moderator().check(['hi'])")
    assert not scoring & {"transformers", "huggingface_hub", "pyarrow", "faust", "sqlalchemy"}
