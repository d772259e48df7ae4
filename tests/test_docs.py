import re

import pytest

from harness import DOCS, blocks
from tamiz import settings
from tamiz.monitoring import metrics


def test_the_library_example_runs():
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
