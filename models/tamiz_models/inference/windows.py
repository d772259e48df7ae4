"""Reading a long text in parts, and making one row of logits from theirs.

The network reads overlapping windows. Each is a chance to err, so the more there are, the less the
worst one counts. Harmless words around an insult also dilute it, so a sentence in which a window
saw something is read again alone. Every rule here is continuous, or rounding on another device
could move a score by a step.
"""

import math
from collections.abc import Container, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tamiz_models.heads import ABUSE_COLUMNS, TARGET_COLUMNS
from tamiz_models.inference.outputs import abuse_of

DILUTES = 48
"""Tokens from which a text can hide a sentence."""
LENGTH_PENALTY = 1.0
"""Taken off a window's abuse logits for each e-fold of windows."""
CONTEXT_PENALTY = (DILUTES, 128), (2.0, 0.5)
"""Taken off a sentence's, by the text's tokens: in a shorter one, context counts for more."""
SUSPICION = -2.0
"""The salience from which a sentence is read again. It counts in full from one more."""
_LONGEST_SENTENCE = 48
_HARMS = slice(ABUSE_COLUMNS.start, TARGET_COLUMNS.start)


class Sentence(NamedTuple):
    ids: list[int]
    weight: float


def starts(tokens: int, size: int) -> list[int]:
    """Evenly spread full windows that share at least a quarter with the next."""
    if tokens <= size:
        return [0]
    steps = math.ceil((tokens - size) / (size * 3 // 4))
    return [(tokens - size) * step // steps for step in range(steps + 1)]


def suspect_sentences(
    ids: list[int], salience: NDArray[np.float32], stops: Container[int]
) -> list[Sentence]:
    if salience.max() <= SUSPICION:
        return []
    ends = [
        at
        for at, (token, following) in enumerate(pairwise(ids), 1)
        if token in stops and following not in stops
    ]
    found = []
    for first, last in pairwise([0, *ends, len(ids)]):
        for at in starts(last - first, _LONGEST_SENTENCE):
            part = slice(first + at, min(first + at + _LONGEST_SENTENCE, last))
            if (weight := float(salience[part].max()) - SUSPICION) > 0:
                found.append(Sentence(ids[part], min(weight, 1)))
    return found


def combine(
    windows: NDArray[np.float32],
    sentences: NDArray[np.float32],
    weights: Sequence[float],
    tokens: int,
) -> NDArray[np.float32]:
    """A text is as bad as its worst part. Abusive parts, or else all, set target and tone."""
    parts = np.vstack([windows, sentences])
    whole, alone = parts[: len(windows), _HARMS], parts[len(windows) :, _HARMS]
    whole -= LENGTH_PENALTY * math.log(len(windows))
    worst = whole.max(axis=0)
    alone[:] = worst + np.array(weights, np.float32)[:, None] * (
        alone - np.interp(tokens, *CONTEXT_PENALTY) - worst
    )
    say = np.exp(3 * np.fmin(np.fmax(abuse_of(parts), -200), 15), dtype=np.float64)
    say[: len(windows)] += 1 / len(windows)
    say[len(windows) :] *= weights
    combined: NDArray[np.float32] = (say @ parts / say.sum()).astype(np.float32)
    combined[_HARMS] = parts[:, _HARMS].max(axis=0)
    return combined
