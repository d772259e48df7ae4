"""Oversampling: a row is drawn as often as its rarest class needs."""

from dataclasses import replace

import numpy as np

from tamiz_models.heads import ABUSE_HEADS, SENTIMENT_COLUMNS
from tamiz_models.training.examples import Examples

MOST_REPEATS = 10


def oversampled(examples: Examples) -> Examples:
    """Rows that came with a weight keep it.

    A class that is n times rarer than its head's commonest is drawn √n times as often. Going all
    the way to n would have a network learn a few rows by heart.
    """
    targets = examples.targets
    questions = [np.stack([1 - yes, yes], axis=1) for yes in targets.T[: len(ABUSE_HEADS)]]
    repeats = np.ones(len(examples))
    for answers in (*questions, targets[:, SENTIMENT_COLUMNS]):
        known = ~np.isnan(answers[:, 0])
        if known.any():
            classes = answers[known].argmax(axis=1)
            counts = np.bincount(classes)
            repeats[known] = np.maximum(repeats[known], np.sqrt(counts.max() / counts[classes]))
    given = examples.weights
    return replace(
        examples, weights=np.where(np.isnan(given), repeats.clip(max=MOST_REPEATS), given)
    )
