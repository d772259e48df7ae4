"""Token sequences to padded batches that waste little."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from tamiz_models.text.tokeniser import END, START

MARKS = 2
"""Tokens that `pad` adds to each sequence."""


def by_length(lengths: Sequence[int], token_budget: int) -> Iterator[list[int]]:
    """Indices in groups of similar length, each at most `token_budget` tokens once padded."""
    group: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if group and (len(group) + 1) * (lengths[index] + MARKS) > token_budget:
            yield group
            group = []
        group.append(index)
    if group:
        yield group


def pad(sequences: Sequence[Sequence[int]]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Ids between the start and end marks, and the mask of those that are not padding."""
    lengths = np.fromiter(map(len, sequences), np.int64)[:, None]
    positions = np.arange(lengths.max() + MARKS)
    ids = np.full((len(sequences), len(positions)), END, np.int64)
    ids[:, 0] = START
    ids[(positions > 0) & (positions <= lengths)] = np.fromiter(
        chain.from_iterable(sequences), np.int64
    )
    return ids, positions < lengths + MARKS
