"""Platt scaling: a scale and a shift for each logit, so that 0.8 means eight times in ten."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from tamiz_models.heads import ABUSE_HEADS, SENTIMENT_COLUMNS, SENTIMENTS
from tamiz_models.training.examples import Examples
from tamiz_models.training.loss import weight_of

FEWEST_OF_A_CLASS = 3
_PULL = 2.0
"""Towards no change, so that a few rows move little."""
_Matrix = NDArray[np.floating]


class Calibrated(NamedTuple):
    by_head: dict[str, tuple[float, float]]
    loss: float
    """Cross-entropy after calibration. Unlike the raw one, mere confidence does not raise it."""


def _fit(logits: _Matrix, answers: _Matrix) -> tuple[float, list[float], float]:
    """One scale, a shift for each class, and the summed loss."""

    def loss(point: _Matrix) -> float:
        return float(-(answers * log_softmax(logits * np.exp(point[0]) + point[1:], axis=1)).sum())

    best = np.zeros(1 + logits.shape[1])
    if answers.sum(axis=0).min() >= FEWEST_OF_A_CLASS:
        best = minimize(lambda point: loss(point) + _PULL * point @ point, best).x
    return float(np.exp(best[0])), best[1:].tolist(), loss(best)


def calibrate(logits: _Matrix, held: Examples) -> Calibrated:
    """For each head with both logits and targets. A label counts instead of a teacher's guess."""
    truth = np.where(np.isnan(held.labels), held.targets, held.labels).astype(float)
    known = ~np.isnan(truth + logits)
    by_head, total = {}, 0.0
    for column, head in enumerate(ABUSE_HEADS):
        if (rows := known[:, column]).any():
            logit, yes = logits[rows, column].astype(float), truth[rows, column]
            scale, (against, towards), loss = _fit(
                np.stack([0 * logit, logit], axis=1), np.stack([1 - yes, yes], axis=1)
            )
            by_head[head] = round(scale, 4), round(towards - against, 4)
            total += weight_of(head) * loss
    if (rows := known[:, SENTIMENT_COLUMNS.start]).any():
        scale, shifts, loss = _fit(
            logits[rows, SENTIMENT_COLUMNS].astype(float), truth[rows, SENTIMENT_COLUMNS]
        )
        for name, shift in zip(SENTIMENTS, shifts, strict=True):
            by_head[name] = round(scale, 4), round(shift, 4)
        total += loss
    return Calibrated(by_head, total / len(held))
