import csv
import io
import shutil
import subprocess
from random import Random

import pytest

from harness import tamiz
from judged import decide, said, write
from tamiz import spreadsheets

HOSTILE = ["=1+1", "+1+1", "-1+1", "@SUM(1)", " =1+1", "a;=1+1", "a\n=1+1", "00123", "1e5", "3/4"]
SNOWFLAKE = "1234567890123456789"


@pytest.fixture
def exports(site):
    write(site.engine, [said(text, text, SNOWFLAKE, judged_as="rude") for text in HOSTILE])
    decide(site.engine, "remove", note="=HYPERLINK(A1) 한국어")
    client, query = site.with_key("viewer"), {"format": "csv", "user": SNOWFLAKE}
    files = {
        part: client.get("/api/v1/reports/user", params=query | {"part": part})
        for part in ("counts", "worst", "decisions")
    }
    files["log"] = client.get("/api/v1/decisions", params=query)
    files["users"] = client.get("/api/v1/reports/ranking", params=query | {"until": "2026-03-01"})
    return {name: answer.raise_for_status().content for name, answer in files.items()}


def test_no_cell_starts_a_formula_and_the_command_prints_the_same_file(exports, site):
    for content in exports.values():
        for separator in ",;\t":
            rows = csv.reader(io.StringIO(content.decode("utf-8-sig")), delimiter=separator)
            assert not [c for row in rows for c in row if c.lstrip().startswith(tuple("=+-@"))]
    url = site.engine.url.render_as_string(hide_password=False)
    printed = tamiz("report", SNOWFLAKE, "--csv", "--part", "worst", database_url=url)
    assert printed.stdout.encode() == exports["worst"]


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_a_spreadsheet_opens_the_exports_as_text(exports, tmp_path):
    for name, content in exports.items():
        (tmp_path / f"{name}.csv").write_bytes(content)
    convert = ["soffice", f"-env:UserInstallation={tmp_path.as_uri()}", "--convert-to", "fods"]
    convert.append("--infilter=CSV:44,34,76")  # commas, quotes, UTF-8
    subprocess.run([*convert, *tmp_path.glob("*.csv")], cwd=tmp_path, check=True, timeout=120)
    sheets = {name: (tmp_path / f"{name}.fods").read_text() for name in exports}
    assert not [name for name, sheet in sheets.items() if "table:formula" in sheet]
    assert (SNOWFLAKE in sheets["users"], "00123" in sheets["worst"]) == (True, True)
    assert "한국어" in sheets["log"]


def test_a_guarded_text_comes_back_whole():
    rng = Random(0)
    for _ in range(3000):
        text = "".join(rng.choices("a'=-; \n\"", k=rng.randrange(8)))
        assert spreadsheets.unguarded(spreadsheets.guarded(text)) == text
