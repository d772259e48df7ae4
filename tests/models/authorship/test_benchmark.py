import gzip
import json
import runpy
from pathlib import Path
from random import Random

import pytest


@pytest.fixture(scope="module")
def benchmark():
    return runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "authorship.py"))


def test_measured_authors_have_no_repeats_and_are_never_fitted_on(benchmark, tmp_path):
    rows = [("a", f"one {number}") for number in range(100)]
    rows += [("b", f"two {number % 99}") for number in range(150)] + [("b", "ONE  1")]
    file = tmp_path / "sets" / "nus-sms-en" / "all.jsonl.gz"
    file.parent.mkdir(parents=True)
    lines = (json.dumps({"author": author, "text": text}) for author, text in rows)
    file.write_bytes(gzip.compress("\n".join(lines).encode()))
    corpus = benchmark["Corpus"](tmp_path)
    assert ([*map(len, corpus.measured)], [*map(len, corpus.spare)]) == ([100], [99])


@pytest.mark.parametrize("seed", range(10))
def test_accounts_write_after_the_known_messages_and_strangers_are_unknown(benchmark, seed):
    pool = [[(author, time) for time in range(26 + author)] for author in range(12)]
    known, accounts = benchmark["draw_case"](Random(seed), pool, 3, 20, 10)
    assert len({own[0][0] for own in accounts}) == 6
    for before, after in zip(known, accounts[:3], strict=True):
        assert (len(before), len(after), before[-1][0]) == (20, 10, after[0][0])
        assert before[-1] < after[0]
