"""From each token's salience to the words that a moderator should look at."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tamiz_models.text.east_asian import SYLLABIC
from tamiz_models.text.edits import Span, merge

CERTAIN = 2.0
NEAR_PEAK = 1.0
_LONGEST_WORD = 30
# Chinese has no spaces to stop at, and a Korean token is a stem or an ending.
_LETTER = rf"[^\W_{SYLLABIC}]"
_LETTERS_BEFORE = re.compile(rf"{_LETTER}*\Z")
_LETTERS_AFTER = re.compile(rf"{_LETTER}{{0,{_LONGEST_WORD}}}")


def _whole_word(text: str, start: int, end: int) -> Span:
    before = _LETTERS_BEFORE.search(text, max(0, start - _LONGEST_WORD), start + 1)
    after = _LETTERS_AFTER.match(text, end - 1)
    return min(start, before.start() if before else start), max(end, after.end() if after else end)


def salient(text: str, offsets: Sequence[Span], salience: NDArray[np.float32]) -> list[Span]:
    """The words that are surely abusive, and those that weigh nearly as much as the worst."""
    visible = [token for token, (start, end) in enumerate(offsets) if start < end]
    if not visible:
        return []
    weights = salience[visible]
    chosen = np.flatnonzero(weights >= min(CERTAIN, weights.max() - NEAR_PEAK))
    return merge([_whole_word(text, *offsets[visible[at]]) for at in chosen], gap=1)
