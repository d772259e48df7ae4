"""Folders that lack heads, are calibrated, or read only a text's end."""

import json
import shutil

import pytest

from tamiz import Moderator
from tamiz.settings import Terms
from tamiz_models import stored
from tamiz_models.errors import ModelError

RUDE = "you are a stupid idiot"
FILLER = "We walked along the river and had lunch in the park. " * 30
MOODS = ["negative", "neutral", "positive"]


@pytest.fixture
def changed(tmp_path):
    def load(lexicon=None, **changes):
        path = shutil.copytree(stored.SHIPPED / "cnn", tmp_path / "mine")
        config = json.loads((path / "config.json").read_text())
        (path / "config.json").write_text(json.dumps(config | changes))
        return Moderator(path, "cpu", lexicon=lexicon or Terms())

    return load


def test_without_sentiment_the_score_is_the_abuse_term_alone(changed):
    for verdict in changed(heads=["abusive"]).check(["that was a silly film", RUDE, FILLER + RUDE]):
        odds = (verdict.abusive / (1 - verdict.abusive)) ** 0.758
        assert verdict.score == pytest.approx(100 * odds / (1 + odds), abs=0.2)
        assert {verdict.sentiment, verdict.target, *verdict.categories.values()} == {None}
    assert (verdict.flagged, verdict.reasons) == (True, ["abusive"])


def test_without_abusive_the_likeliest_category_flags(changed):
    rude, long, fine = changed(heads=["insult", "hate"]).check([RUDE, FILLER + RUDE, "hello"])
    assert (rude.abusive, rude.categories["threat"], rude.reasons) == (None, None, ["insult"])
    assert (rude.flagged, long.flagged, fine.flagged) == (True, True, False)


def test_sentiment_alone_flags_nothing_but_blocked_terms(changed):
    moderator = changed(Terms(blocked=("spam",)), heads=MOODS)
    rude, long, spam = moderator.check([RUDE, FILLER + RUDE, "spam"])
    assert (rude.flagged, long.flagged, spam.reasons) == (False, False, ["blocked_term"])
    assert rude.sentiment["negative"] > 0.5
    assert 0 < long.score < 100


def test_a_text_that_the_gate_skips_has_the_same_nulls(changed):
    moderator = changed(Terms(suspect=("spam",), suspects_only=True), heads=["hate"])
    (skipped,) = moderator.check([RUDE])
    assert (skipped.abusive, skipped.categories["hate"], skipped.score) == (None, 0, 0)


def test_calibration_moves_its_head_and_the_version(changed, cnn):
    moderator = changed(calibration={"abusive": [0, 0]})
    (before,), (after,) = cnn.check([RUDE]), moderator.check([RUDE])
    assert (after.abusive, after.categories) == (0.5, before.categories)
    assert after.model != before.model


def test_a_model_that_keeps_the_end_reads_and_marks_only_that(changed):
    late = FILLER + (RUDE + ". ") * 5
    early, found = changed(keep_end=True).check([f"{RUDE}. {FILLER}", late])
    assert (early.flagged, found.flagged) == (False, True)
    assert any("idiot" in late[start:end] for start, end in found.spans)


@pytest.mark.parametrize("heads", [[], ["spam"], ["negative"]])
def test_impossible_heads_are_refused(changed, heads):
    with pytest.raises(ModelError, match="head"):
        changed(heads=heads)
