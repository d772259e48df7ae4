"""How alike two sets of messages are, whoever else is known.

A classifier only says who is nearest, and a stranger is nearest to someone too.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from tamiz_models.authorship.method import Feature
from tamiz_models.authorship.ngrams import ngrams
from tamiz_models.authorship.writing import Writing

# Messages with no n-gram in common would otherwise divide by zero.
_LEAST_OVERLAP = 1e-3


class Resemblance(NamedTuple):
    """A value for each known author. Neither drifts with the number of messages."""

    cosine: NDArray[np.float64]
    distance: NDArray[np.float64]
    """0 where the two sets overlap as much as each does within itself, 1 where not at all."""


def _centre(vectors: sparse.csr_matrix) -> tuple[sparse.csr_matrix, float]:
    """The mean of unit vectors, and their mean product with the others, without themselves."""
    count = vectors.shape[0]
    centre = sparse.csr_matrix(np.full((1, count), 1 / count)) @ vectors
    within = (count * float(np.square(centre.data).sum()) - 1) / (count - 1)
    return centre, max(within, _LEAST_OVERLAP)


def comparer(
    known: Sequence[Sequence[Writing]], feature: Feature
) -> Callable[[Sequence[Writing]], Resemblance]:
    """Every set needs two messages or more."""
    # Hashed, because the n-grams that no known author uses are what give a stranger away.
    hasher = HashingVectorizer(
        analyzer=partial(ngrams, feature=feature), alternate_sign=False, norm=None
    )
    counts = [hasher.transform(messages) for messages in known]
    scaler = TfidfTransformer(sublinear_tf=True).fit(sparse.vstack(counts))
    centres, overlaps = zip(*(_centre(scaler.transform(each)) for each in counts), strict=True)
    columns, theirs = sparse.vstack(centres).T.tocsr(), np.array(overlaps)

    def compare(messages: Sequence[Writing]) -> Resemblance:
        centre, ours = _centre(scaler.transform(hasher.transform(messages)))
        between = (centre @ columns).toarray()[0]
        return Resemblance(
            cosine=np.minimum(between / np.sqrt(ours * theirs), 1),
            distance=np.maximum(1 - 2 * between / (ours + theirs), 0),
        )

    return compare
