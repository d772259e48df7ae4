"""train, evaluate, teach and lexicon. They run in this process, which has torch loaded already."""

import csv
import json

import pytest
from pyarrow import parquet
from typer.testing import CliRunner

from harness import write_jsonl
from miniature import minilm, rows
from tamiz.cli import app, datasets
from tamiz.errors import TamizError
from tamiz.settings import load_settings
from tamiz_models.errors import ModelError


def run(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def decisions(tmp_path_factory):
    return write_jsonl(tmp_path_factory.mktemp("export") / "decisions.jsonl", rows())


@pytest.fixture(scope="module")
def model(decisions):
    """Trained on the decisions alone, so it has one head."""
    out = decisions.with_name("model")
    network = "--network", "cnn", "--option", "dimensions=16", "--option", "filters=8"
    pace = "--passes", 5, "--learning-rate", 0.02, "--batch-size", 32
    result = run("train", decisions, "--out", out, "--encoder", minilm(), *network, *pace)
    assert result["heads"] == result["calibrated"] == ["abusive"]
    return out


def test_decisions_become_a_model_that_beats_the_current_one(decisions, model):
    compared = run("evaluate", decisions, "--held-out", "--model", "cnn", "--model", model)
    current, new = (own["flagged"]["overall"]["f1"] for own in compared["results"].values())
    assert current < 0.5 < 0.9 < new


def test_fine_tuning_adds_a_head_and_measures_before_and_after(model, tmp_path):
    data = write_jsonl(tmp_path / "more.jsonl", (row | {"hate": 0} for row in rows(seed=2)))
    result = run("train", data, "--from", model, "--out", tmp_path / "next", "--rows", 64)
    assert result["heads"] == ["abusive", "hate"]
    assert result["after"].keys() - result["before"].keys() == {"hate"}


def test_methods_are_compared_by_folds_and_the_report_keeps_text_as_text(model, tmp_path):
    markup = {"text": "<b>pizza</b> <script>x</script> pizza", "abusive": 0, "lang": "es"}
    data, report = write_jsonl(tmp_path / "d.jsonl", [*rows(120, 3), markup]), tmp_path / "r.html"
    methods = "--method", "tfidf-lr", "--method", f"vote:tfidf-lr,tfidf-svm,{model}"
    results = run("evaluate", data, "--model", model, *methods, "--folds", 3, "--report", report)
    assert len(results["results"]) == 4
    for heads in results["results"].values():
        assert heads["abusive"]["by_language"]["en"]["auc"] > 0.95
        assert len(heads["abusive"]["f1_by_fold"]) == 3
    page = report.read_text()
    assert ("<script" in page, "&lt;script&gt;" in page, "image/svg" in page) == (False, True, True)


@pytest.mark.parametrize("ending", [".csv", ".jsonl.gz", ".parquet"])
def test_a_taught_file_keeps_its_rows_and_trains(model, ending, tmp_path):
    texts = ["=1+1 pizza today", "@ann we play", "'-quoted", 'two\nlines, "quoted"']
    given = [{"id": n or "a", "text": text, "spans": [[0, 1]]} for n, text in enumerate(texts)]
    out = tmp_path / f"taught{ending}"
    result = run("teach", write_jsonl(tmp_path / "in.jsonl", given), "--model", model, "--out", out)
    assert result == {"rows": 4, "columns": ["teacher_abusive"]}
    taught = datasets.read_examples([out], "utf-8", None)
    assert (taught.texts, taught.heads, taught.spans[0]) == (texts, ("abusive",), [(0, 1)])
    assert taught.targets[0, 0] > taught.targets[1, 0]
    if ending == ".csv":
        with out.open(newline="") as file:
            assert [row[1][0] for row in csv.reader(file)][1:4] == ["'"] * 3
    elif ending == ".parquet":
        assert parquet.read_table(out)["id"].to_pylist() == ["a", "1", "2", "3"]


def test_the_lexicon_is_revised_into_settings_that_load(decisions, tmp_path):
    (tmp_path / "now.toml").write_text('[lexicon]\nblocked = ["Game", "unseen"]')
    out = tmp_path / "next.toml"
    result = run("lexicon", decisions, "--config", tmp_path / "now.toml", "--out", out)
    assert (result["terms"][0]["term"], result["demote"][0]["term"]) == ("pizza", "Game")
    revised = load_settings(out).lexicon
    assert (revised.blocked, revised.suspect) == (("unseen", "pizza"), ("Game",))


def test_a_spreadsheet_with_its_own_column_names_is_read(tmp_path):
    (tmp_path / "s.csv").write_text("March\n\nComment;Is Toxic;Hate\nhola;SÍ;0,5\nciao;no;\n")
    read = datasets.read_examples([tmp_path / "s.csv"], "utf-8", ["abusive=Is Toxic"])
    assert (read.labels[:, 0].tolist(), read.labels[0, 1]) == ([1, 0], 0.5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train {bad} --out {out}", r"bad\.csv, line 3: abusive must be"),
        ("train {data} --out {out} --column hate=odio", "odio, which the data lacks"),
        ("train {data} --out {model}", "already holds a model"),
        ("train {data} --out {model} --from {model} --overwrite", "keep the old model"),
        ("train {data} --out {out} --from cnn --network rar", "--from keeps"),
        ("evaluate {data} --method tfidf-lr", "has to be trained"),
        ("evaluate {data} --method knn --folds 2", "unknown method 'knn'"),
        ("evaluate {data} --method tfidf-lr --train {data}", "no row is left"),
        ("teach {data} --out {out}.xlsx", "must end in"),
    ],
)
def test_mistakes_are_named(arguments, message, decisions, model, tmp_path):
    (tmp_path / "bad.csv").write_text("text,abusive\na,1\nb,perhaps\n")
    places = {"data": decisions, "model": model, "bad": tmp_path / "bad.csv", "out": tmp_path / "o"}
    with pytest.raises((TamizError, ModelError), match=message):
        run(*(word.format(**places) for word in arguments.split()))
