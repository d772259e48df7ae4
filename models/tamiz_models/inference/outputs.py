"""What a network's columns mean. NaN stands for a head that the model lacks."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from tamiz_models.config import Config
from tamiz_models.heads import ABUSE_COLUMNS, ABUSIVE, CATEGORY_COLUMNS, HEADS, SENTIMENT_COLUMNS

_Float = TypeVar("_Float", bound=np.floating)


def calibration(config: Config) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """A scale and a shift for each column. They turn an untrained one into NaN."""
    pairs = [
        config.calibration.get(head, (1, 0)) if head in config.heads else (np.nan, np.nan)
        for head in HEADS
    ]
    scale, shift = np.array(pairs, np.float32).T
    return scale, shift


def abuse_of(columns: NDArray[_Float]) -> NDArray[_Float]:
    """Each row's `abusive`; where that is NaN, its highest category."""
    highest = np.fmax.reduce(columns[:, CATEGORY_COLUMNS], axis=1)
    return np.where(np.isnan(columns[:, ABUSIVE]), highest, columns[:, ABUSIVE])


def sigmoid(logits: NDArray[_Float]) -> NDArray[_Float]:
    probabilities: NDArray[_Float] = (1 + np.tanh(logits / 2)) / 2
    return probabilities


def probabilities_of(logits: NDArray[_Float]) -> NDArray[_Float]:
    moods = logits[:, SENTIMENT_COLUMNS]
    shares = np.exp(moods - moods.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    return np.hstack([sigmoid(logits[:, ABUSE_COLUMNS]), shares])
