"""The chance that each known author wrote a set of messages, beside the chance that none did."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.model_selection import StratifiedKFold

from tamiz_models.authorship import classifier
from tamiz_models.authorship.method import Feature, Method
from tamiz_models.authorship.resemblance import comparer
from tamiz_models.authorship.writing import Writing

Signals = NDArray[np.float64]
"""A row a known author, and a column for each of `WEIGHTS`."""

# From `python benchmarks/authorship.py DATA weights`. Fit them again after changing a signal.
WEIGHTS = {
    "score": 0.447,
    "own score": -0.150,
    "characters": 4.799,
    "shapes": -0.806,
    "authors": -0.163,
    "constant": -6.877,
}
_FOLDS = 5
# People drift with time and company, so no amount of text is worth more than this many messages.
_MOST_CERTAINTY = 50
# For authors whom a classifier tells apart without fail, where the spread is nothing.
_MOST_DEVIATIONS = 5
_LEAST_SPREAD = 1e-3
_NOISE_IN_DISTANCE = 0.05


def study(
    known: Sequence[Sequence[Writing]], method: Method
) -> Callable[[Sequence[Writing]], Signals]:
    """Learns each author's messages, and gives the function that examines an account's."""
    sizes = np.array([len(messages) for messages in known])
    authors = np.repeat(np.arange(len(known)), sizes)
    counts, count = classifier.counter([each for messages in known for each in messages], method)
    score = classifier.fit(counts, authors, method)
    # Unshuffled: neighbouring messages share a topic, which a new account's would not.
    folds = StratifiedKFold(_FOLDS).split(authors, authors)
    held_out = classifier.held_out_scores(counts, authors, method, folds)
    wrote = authors[:, None] == np.arange(len(known))
    own, others = held_out.mean(axis=0, where=wrote), held_out.mean(axis=0, where=~wrote)
    variance = (held_out.var(axis=0, where=wrote) + held_out.var(axis=0, where=~wrote)) / 2
    spread = np.maximum(np.sqrt(variance), _LEAST_SPREAD)
    characters, shapes = comparer(known, Feature.CHARACTERS), comparer(known, Feature.SHAPES)

    def above_others(scores: NDArray[np.float64]) -> NDArray[np.float64]:
        deviations: NDArray[np.float64] = (scores - others) / spread
        return deviations.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)

    def examine(messages: Sequence[Writing]) -> Signals:
        certainty = (1 / len(messages) + 1 / sizes + 1 / _MOST_CERTAINTY) ** -0.5
        signals = {
            "score": certainty * above_others(score(count(messages)).mean(axis=0)),
            "own score": certainty * np.maximum(above_others(own), 0),
            "characters": characters(messages).cosine,
            "shapes": np.log(shapes(messages).distance + _NOISE_IN_DISTANCE),
            "authors": np.full(len(known), np.log(len(known))),
            "constant": np.ones(len(known)),
        }
        return np.column_stack([signals[name] for name in WEIGHTS])

    return examine


def chances(
    signals: Signals, weights: Sequence[float] = tuple(WEIGHTS.values())
) -> NDArray[np.float64]:
    """Each known author's, then a stranger's. They add up to 1."""
    return np.asarray(softmax(np.append(signals @ np.array(weights), 0)))
