"""Token sequences to padded batches that waste little."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from tamiz_models.heads import HEADS
from tamiz_models.text.tokeniser import END, START

MARKS = 2
"""Tokens that `pad` adds to each sequence."""
Outputs = tuple[NDArray[np.float32], dict[int, NDArray[np.float32]]]
"""Logits and saliences, by sequence."""
_MOST_WASTE = 4096
"""Padding tokens in a batch. Beyond that, starting another is cheaper, even on a GPU."""


def by_length(lengths: Sequence[int], token_budget: int) -> Iterator[list[int]]:
    """Indices in groups of similar length, each at most `token_budget` tokens once padded."""
    group: list[int] = []
    tokens = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        length = lengths[index] + MARKS
        padded = (len(group) + 1) * length
        if group and (padded > token_budget or padded - tokens - length > _MOST_WASTE):
            yield group
            group, tokens = [], 0
        tokens += length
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


def alike(sequences: Sequence[Sequence[int]]) -> NDArray[np.int32]:
    """Ids between the marks, for sequences of one length."""
    ids = np.empty((len(sequences), len(sequences[0]) + MARKS), np.int32)
    ids[:, 0], ids[:, 1:-1], ids[:, -1] = START, sequences, END
    return ids


def gather(groups: list[list[int]], results: Iterable[Sequence[NDArray[np.float32]]]) -> Outputs:
    """Each group's logits and saliences, back in the sequences' order."""
    logits = np.empty((sum(map(len, groups)), len(HEADS)), np.float32)
    saliences: dict[int, NDArray[np.float32]] = {}
    for group, (group_logits, salience) in zip(groups, results, strict=True):
        logits[group] = group_logits
        saliences.update(zip(group, salience, strict=True))
    return logits, saliences
