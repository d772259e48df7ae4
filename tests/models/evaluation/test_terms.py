from random import Random

import pytest

from miniature import rows
from tamiz_models.evaluation import terms
from tamiz_models.training.examples import from_rows


def ranked(data, **options):
    return terms.rank(from_rows(data), terms.Bars(), **options)


@pytest.mark.parametrize(
    ("written", "term"), [(" P1ZZA ", "pizza"), ("很披萨", "披萨"), (" 피자를 ", "피자")]
)
def test_a_telling_term_is_blocked_and_the_phrases_around_it_are_not(written, term):
    data = [row | {"text": row["text"].replace("pizza", written)} for row in rows()]
    proposed = ranked(data, named=["pizza"]).proposed("blocked")
    assert term in proposed
    assert len(proposed) <= 2


def test_a_term_with_harmless_uses_is_only_a_suspect_until_they_are_allowed():
    harmless = [{"text": f"pizza night {row['text']}", "abusive": 0} for row in rows(120, 1)][::2]
    data = [*rows(), *harmless]
    assert "pizza" in ranked(data).proposed("suspect")
    assert ranked(data, allowed=["pizza night"]).proposed("blocked") == ["pizza"]


@pytest.mark.parametrize("share", [0.5, 0.95])
def test_random_labels_block_nothing(share):
    rng = Random(0)
    words = ["".join(rng.choices("bcdfg", k=6)) for _ in range(300)]
    data = [
        {"text": " ".join(rng.choices(words, k=6)), "abusive": rng.random() < share}
        for _ in range(400)
    ]
    ranking = ranked(data)
    assert any(each.precision >= 0.85 for each in ranking.terms)
    assert ranking.proposed("blocked") == []


def test_a_raid_of_copies_counts_once():
    raid = [{"text": f"buy socks {n}", "abusive": 1} for n in range(50)]
    hits = {each.term: each.hits for each in ranked([*rows(), *raid], named=["socks"]).terms}
    assert hits["socks"] == 1
