"""From a model's logits to a score, a flag and its reasons."""

import hashlib
from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from tamiz.settings import Policy, Terms
from tamiz_models.heads import (
    CATEGORIES,
    CATEGORY_COLUMNS,
    SENTIMENT_COLUMNS,
    TARGET_COLUMNS,
    THREAT,
)
from tamiz_models.inference.outputs import abuse_of, probabilities_of, sigmoid

CATEGORY_APPLIES = 0.5
_TARGET_APPLIES = 0.25
BLOCKED_TERM, SUSPECT_TERM = "blocked_term", "suspect_term"


@dataclass(frozen=True)
class Judgements:
    """Columns with a row for each text. Flags follow from the rounded figures that users see."""

    policy: Policy
    probabilities: NDArray[np.float64]
    """NaN for a head that the model lacks, which passes no threshold."""
    scores: NDArray[np.float64]
    by_model: NDArray[np.bool_]
    """Whether the model's output flags the text, whatever the lexicon says."""
    levels: NDArray[np.intp]
    """Indices into `LEVELS`."""

    def reasons(self, row: int) -> list[str]:
        """The model's, likeliest first."""
        if not self.by_model[row]:
            return []
        found = zip(self.probabilities[row, CATEGORY_COLUMNS].tolist(), CATEGORIES, strict=True)
        applying = [
            (probability, category)
            for probability, category in found
            if probability
            >= (self.policy.flag_threat if category == "threat" else CATEGORY_APPLIES)
        ]
        return [category for _, category in sorted(applying, reverse=True)] or ["abusive"]

    def target(self, row: int) -> Literal["person", "group"] | None:
        person, group = np.nan_to_num(self.probabilities[row, TARGET_COLUMNS])
        if max(person, group) < _TARGET_APPLIES:
            return None
        return "person" if person >= group else "group"


def judge(logits: NDArray[np.float32], blocked: NDArray[np.bool_], policy: Policy) -> Judgements:
    exact = logits.astype(np.float64)
    moods = exact[:, SENTIMENT_COLUMNS] - exact[:, SENTIMENT_COLUMNS].mean(axis=1, keepdims=True)
    negative, _, positive = moods.T
    # KOAS (Park et al., EMNLP 2021).
    tone = policy.sentiment_weight * (negative - np.maximum(0, positive))
    abuse = abuse_of(exact)
    # A model without sentiment, or without any head for abuse, is scored on the other term alone.
    terms = np.nansum([tone, policy.abuse_weight * abuse], axis=0)
    scores = (100 * sigmoid(terms)).round(1)
    probabilities = probabilities_of(exact).round(4)

    # Sentiment alone never flags, and a cheerful tone never hides a threat.
    threat = probabilities[:, THREAT] >= policy.flag_threat
    by_model = threat | (
        (scores >= policy.flag_score) & (sigmoid(abuse).round(4) >= policy.flag_abusive)
    )
    flagged = by_model | blocked
    severe = threat | (flagged & (scores >= policy.severe_score))
    return Judgements(policy, probabilities, scores, by_model, flagged.astype(np.intp) + severe)


def version(policy: Policy, terms: Terms) -> str:
    """Changes whenever a weight, threshold or term does."""
    return hashlib.sha256(msgspec.json.encode((policy, terms))).hexdigest()[:8]
