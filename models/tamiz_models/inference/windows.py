"""Long texts as overlapping windows, and their windows' logits as one row again."""

import math

import numpy as np
from numpy.typing import NDArray

from tamiz_models.heads import ABUSE_COLUMNS, ABUSIVE, SENTIMENT_COLUMNS, TARGET_COLUMNS

LENGTH_PENALTY = 0.25
"""Taken off the abuse logits for each e-fold of windows: every window is a chance to err."""


def starts(tokens: int, size: int) -> list[int]:
    """Evenly spread full windows that share at least a quarter with the next."""
    if tokens <= size:
        return [0]
    steps = math.ceil((tokens - size) / (size * 3 // 4))
    return [(tokens - size) * step // steps for step in range(steps + 1)]


def combine(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    """A text is as abusive as its worst window, which then also gives the target and the tone."""
    worst = logits[logits[:, ABUSIVE].argmax()]
    combined: NDArray[np.float32] = logits.mean(axis=0)
    combined[ABUSE_COLUMNS] = logits[:, ABUSE_COLUMNS].max(axis=0) - LENGTH_PENALTY * math.log(
        len(logits)
    )
    combined[TARGET_COLUMNS] = worst[TARGET_COLUMNS]
    if combined[ABUSIVE] > 0:
        combined[SENTIMENT_COLUMNS] = worst[SENTIMENT_COLUMNS]
    return combined
