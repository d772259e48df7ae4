import math

import numpy as np
import pytest

from tamiz import policy
from tamiz.settings import Policy, Terms
from tamiz.verdict import LEVELS
from tamiz_models.heads import HEADS


def judge(blocked=False, rules=None, **logits):
    row = [
        logits.get(head, 0 if head in ("negative", "neutral", "positive") else -5) for head in HEADS
    ]
    return policy.judge(np.array([row], np.float32), np.array([blocked]), rules or Policy())


def test_the_score_is_the_koas_formula_on_centred_sentiment_logits():
    expected = 100 / (1 + math.exp(-(0.456 * (2 - 1) + 0.758 * 1.5)))
    assert judge(abusive=1.5, negative=12, neutral=7, positive=11).scores[0] == round(expected, 1)


@pytest.mark.parametrize(
    ("logits", "level", "reasons"),
    [
        ({"abusive": -0.5, "negative": 9}, "ok", []),
        ({"abusive": 0.6}, "moderate", ["abusive"]),
        ({"abusive": 0.6, "positive": 4}, "ok", []),
        ({"abusive": 3, "hate": 1, "insult": 2, "threat": 0.5}, "severe", ["insult", "hate"]),
        ({"abusive": -1, "positive": 9, "threat": 2}, "severe", ["threat"]),
    ],
)
def test_levels_and_reasons(logits, level, reasons):
    judged = judge(**logits)
    assert (LEVELS[judged.levels[0]], judged.reasons(0)) == (level, reasons)


def test_a_blocked_term_flags_whatever_the_score():
    assert LEVELS[judge(blocked=True).levels[0]] == "moderate"


def test_thresholds_are_settings_and_change_the_policy_version():
    strict = Policy(flag_abusive=0.3, flag_score=10)
    assert judge(rules=strict, abusive=-0.5).levels[0] == 1
    versions = [(Policy(), Terms()), (strict, Terms()), (Policy(), Terms(blocked=("x",)))]
    assert len({policy.version(*each) for each in versions}) == 3
