import re
import shlex

import pytest
import typer

from harness import DOCS, blocks
from tamiz import settings
from tamiz.cli import app
from tamiz.monitoring import metrics


def test_the_library_examples_run():
    exec(*blocks("../README.md", "python"), readme := {})
    assert [each.flagged for each in readme["verdicts"]] == [False, True]
    (example,) = blocks("scoring.md", "python")
    names = {}
    exec(example, names)
    assert names["rude"].flagged


def test_the_topics_example_loads(tmp_path):
    (tmp_path / "tamiz.toml").write_text(*blocks("connecting.md", "toml"))
    topics = settings.load_settings(tmp_path / "tamiz.toml").topics
    assert [(each.platform, each.format) for each in topics] == [
        ("bluesky", "bluesky"),
        ("forum", "mapped"),
    ]


@pytest.mark.parametrize(
    ("page", "pattern", "names"),
    [
        (
            "settings.md",
            r"^\| `([\w.]+)`",
            {".".join(path) for _, path, _ in settings._variables(settings.Settings)},
        ),
        (
            "operations.md",
            r"^\| `(tamiz_\w+?)(?:_total)?`",
            {each.describe()[0].name for name, each in vars(metrics).items() if name.isupper()},
        ),
    ],
)
def test_every_setting_and_metric_is_documented_and_no_other(page, pattern, names):
    assert set(re.findall(pattern, (DOCS / page).read_text(), re.MULTILINE)) == names


PAGES = sorted([*DOCS.glob("*.md"), DOCS.parent / "README.md"])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_in_the_manual_parses_and_every_link_leads_somewhere(page):
    root = typer.main.get_command(app)
    for line in "".join(blocks(page, "sh")).splitlines():
        if found := re.search(
            r"(?:^|/|(?:--|=\w+|console|worker) )tamiz ([a-z][^#>&<]*)", line.replace("$PLAIN", "")
        ):
            command, words = root, shlex.split(found[1])
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            command.make_context("tamiz", words)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
