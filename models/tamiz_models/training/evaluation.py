"""How a model does on examples that it was not fitted to."""

import numpy as np
from numpy.typing import NDArray

from tamiz_models.heads import ABUSE_HEADS
from tamiz_models.inference.scorer import Scorer
from tamiz_models.text.normaliser import normalise
from tamiz_models.training.examples import Examples


def auc(labels: NDArray[np.bool_], scores: NDArray[np.floating]) -> float:
    negatives = np.sort(scores[~labels])
    wins = np.searchsorted(negatives, scores[labels]) + np.searchsorted(
        negatives, scores[labels], "right"
    )
    return float(wins.mean() / (2 * len(negatives)))


def auc_by_head(scorer: Scorer, examples: Examples) -> dict[str, float]:
    """For each head that has examples of both kinds."""
    logits = scorer.score([normalise(text) for text in examples.texts]).logits
    figures = {}
    for column, head in enumerate(ABUSE_HEADS):
        known = ~np.isnan(examples.targets[:, column])
        labels = examples.targets[known, column] >= 0.5
        if labels.any() and not labels.all():
            figures[head] = round(auc(labels, logits[known, column]), 4)
    return figures
