import gzip
import json
import sys
from random import Random

import pytest
from typer.testing import CliRunner

from harness import write_jsonl
from tamiz.cli import app, attribute, terminal
from tamiz.errors import TamizError
from tamiz_models.authorship.leads import Candidate, Finding, Outcome
from tamiz_models.errors import ModelError

WORDS = "nos vemos en el partido luego podemos comer hoy pero está muy lejos de aquí"


def texts(loud, count, seed):
    rng = Random(seed)
    plain = [" ".join(rng.choices(WORDS.split(), k=7)) for _ in range(count)]
    return [f"{text.upper()}!!!" if loud else f"{text}..." for text in plain]


def rows(user_id, loud, count=20, seed=0):
    return [{"user_id": user_id, "text": text} for text in texts(loud, count, seed)]


def conllu(messages):
    return "".join(
        f"# user_id = {each['user_id']}\n# text = {each['text']}\n"
        "1\ta\ta\tVERB\t_\t_\t0\troot\t_\t_\n"
        f"2\tb\tb\tNOUN\t_\t_\t1\t{'obj' if each['text'].isupper() else 'nsubj'}\t_\t_\n\n"
        for each in messages
    )


KNOWN = rows("loud", True) + rows("quiet", False, seed=1)
NEW = rows(7, True, 10, seed=2)


@pytest.fixture
def known(tmp_path):
    return write_jsonl(tmp_path / "known.jsonl", KNOWN)


@pytest.fixture
def new(tmp_path):
    return write_jsonl(tmp_path / "new.jsonl", NEW)


def run(*arguments):
    """In this process, where scikit-learn is imported once."""
    done = CliRunner().invoke(app, ["attribute", *map(str, arguments)], catch_exceptions=False)
    return done, [json.loads(line) for line in done.stdout.splitlines()]


def test_each_account_gets_a_finding_and_no_text_is_printed(known, tmp_path):
    accounts = write_jsonl(tmp_path / "new.jsonl", NEW + rows("shy", False, 2, seed=3))
    done, (first, second) = run(known, accounts, "--top", 1)
    (best,) = first.pop("ranking")
    assert first == {"account": "7", "outcome": "lead", "lead": "loud", "messages": 10, "copied": 0}
    assert best["author"] == "loud"
    assert 0.7 <= best["confidence"] < 1
    assert (second["outcome"], second["lead"], second["ranking"]) == ("too_little_text", None, [])
    assert (done.exit_code, done.stderr) == (0, "")


def test_a_spreadsheet_and_plain_lines_give_the_same_ranking(known, new, tmp_path):
    sheet, plain = tmp_path / "known.csv", tmp_path / "new.txt"
    table = "".join(f"{each['user_id']};{each['text']}\r\n" for each in KNOWN)
    sheet.write_text(f"Author;Message\r\n{table}", "utf-8-sig")
    plain.write_text("\n".join(each["text"] for each in NEW), "utf-8")
    (expected,), (found,) = run(known, new)[1], run(sheet, plain)[1]
    assert found == expected | {"account": "new.txt"}


def test_conllu_needs_no_spacy(known, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tamiz_models.authorship.parser", None)
    parsed, new = tmp_path / "known.conllu.gz", tmp_path / "new.CONLLU"
    parsed.write_bytes(gzip.compress(conllu(KNOWN).encode()))
    new.write_text(conllu(NEW), "utf-8-sig", newline="\r\n")
    options = "--features", "paths", "--size", 1, "--profile-size", 15, "--classifier", "tree"
    (finding,) = run(parsed, new, *options)[1]
    assert (finding["account"], finding["lead"], finding["messages"]) == ("7", "loud", 10)
    with pytest.raises(TamizError, match="both files in CoNLL-U or neither"):
        run(known, new, *options)
    new.write_text("\n\n# text = secret\n1 secret\n")
    with pytest.raises(TamizError, match=r"new.CONLLU, line 4: CoNLL-U has 10 columns [a-z ]+$"):
        run(parsed, new)


def test_what_is_left_out_is_said_and_the_rest_is_used(tmp_path, new):
    extra = [{"user_id": "x"}, {"text": "secret"}, {"user_id": "thin\x1b", "text": "secret"}]
    done, (finding,) = run(write_jsonl(tmp_path / "known.jsonl", KNOWN + extra), new)
    assert [line.rpartition("known.jsonl")[2] for line in done.stderr.splitlines()] == [
        ", line 41: text is missing",
        ": messages left out for having no user_id: 1",
        "tamiz: known authors left out for having under 20 different messages: thin\ufffd",
    ]
    assert (finding["lead"], done.exit_code) == ("loud", 1)


def test_an_account_that_is_in_both_files_is_pointed_out(known, tmp_path):
    done, (finding,) = run(known, write_jsonl(tmp_path / "new.jsonl", KNOWN[:20]))
    assert (finding["outcome"], finding["copied"]) == ("too_little_text", 20)
    assert "take them out" in done.stderr


@pytest.mark.parametrize(
    ("content", "options", "complaint"),
    [
        ([], (), "has no messages"),
        ([{"text": "hola"}], (), "does not say who wrote"),
        (KNOWN[:20], (), "too little text: 1 of the 1 known authors"),
        (KNOWN * 2, (), "more than 50 messages"),
        (KNOWN, ("--size", 7), "from 1 to 6"),
        (KNOWN, ("--profile-size", 0), "at least 1"),
        (KNOWN, ("--confidence", 70), "between 0 and 1"),
    ],
)
def test_a_mistake_is_named(tmp_path, new, monkeypatch, content, options, complaint):
    monkeypatch.setattr(attribute, "MOST_MESSAGES_IN_A_FILE", 50)
    with pytest.raises((TamizError, ModelError), match=complaint):
        run(write_jsonl(tmp_path / "known.jsonl", content), new, *options)


def test_names_stay_text_in_the_table():
    ranking = (Candidate("[bold]x\x1b[2J", 0.25),)
    with terminal.out.capture() as shown:
        attribute._show([Finding("a\x07", Outcome.NO_MATCH, None, 9, 0, ranking)])
    assert "a\ufffd 9 0 no match [bold]x\ufffd[2J 0.250" in " ".join(shown.get().split())
