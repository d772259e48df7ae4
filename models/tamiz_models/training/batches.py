"""The stream of training batches: sampled by weight, disguised, and joined into long texts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tamiz_models.config import Config
from tamiz_models.heads import ABUSE_COLUMNS, ABUSIVE, SENTIMENT_COLUMNS
from tamiz_models.inference.batching import MARKS, pad
from tamiz_models.inference.outputs import abuse_of
from tamiz_models.text.edits import Span
from tamiz_models.text.normaliser import normalise, trace
from tamiz_models.text.tokeniser import Tokeniser
from tamiz_models.training import disguises
from tamiz_models.training.examples import Examples

_BATCHES_A_ROUND = 48
_DISGUISED_SHARE = 0.25
_JOINED_SHARE = 0.05
_HARMLESS = 0.4
_MOST_REMEMBERED = 100_000
# The normaliser undoes the other disguises entirely, so they would teach nothing.
_LEAVING_TRACES = (
    *(disguises.links_and_mentions, disguises.hashtags, disguises.emoji, disguises.stretched),
    *(disguises.symbols, disguises.spaced, disguises.separators, disguises.misspelt),
)


class Batch(NamedTuple):
    ids: Tensor
    mask: Tensor
    targets: Tensor
    abuse: Tensor
    """Whether each text has any abuse, for the salience."""
    marks: Tensor
    """For each token 1 inside an abusive span, 0 outside, NaN where that is not known."""


class _Row(NamedTuple):
    ids: list[int]
    targets: NDArray[np.float32]
    marks: list[float]


def _collate(rows: Sequence[_Row]) -> Batch:
    ids, mask = pad([row.ids for row in rows])
    marks = np.full(ids.shape, np.nan, np.float32)
    for line, row in zip(marks, rows, strict=True):
        line[1 : 1 + len(row.marks)] = row.marks
    targets = np.stack([row.targets for row in rows])
    return Batch(*map(torch.from_numpy, (ids, mask, targets, abuse_of(targets), marks)))


def in_window(config: Config) -> slice:
    """The part of a long text's tokens that training reads."""
    room = config.window - MARKS
    return slice(-room, None) if config.keep_end else slice(room)


@dataclass(frozen=True)
class Batches:
    examples: Examples
    tokeniser: Tokeniser
    config: Config
    size: int
    seed: int
    augment: bool
    _undisguised: dict[int, _Row] = field(default_factory=dict)

    def between(self, first: int, last: int) -> Iterator[Batch]:
        """Batches `first` to `last` of a run of `last`: the same ones wherever it is resumed."""
        order = self._order(last * self.size)
        fillers = defaultdict(list)
        harmless = (self.examples.targets[:, ABUSIVE] < _HARMLESS) & (self.examples.draws > 0)
        for index in np.flatnonzero(harmless & self.augment).tolist():
            fillers[self.examples.langs[index]].append(index)
        for start in range(first - first % _BATCHES_A_ROUND, last, _BATCHES_A_ROUND):
            rng = Random(f"{self.seed}-{start}")
            rows = []
            for index in order[start * self.size : (start + _BATCHES_A_ROUND) * self.size].tolist():
                row = self._row(index, rng)
                if rng.random() < _JOINED_SHARE and (others := fillers[self.examples.langs[index]]):
                    row = self._surrounded(row, others, rng)
                rows.append(row)
            rows.sort(key=lambda row: len(row.ids))
            groups = [rows[at : at + self.size] for at in range(0, len(rows), self.size)]
            rng.shuffle(groups)
            yield from map(_collate, groups[max(0, first - start) :])

    def _order(self, count: int) -> NDArray[np.intp]:
        """Each row as often as its weight says, give or take one: luck skips none."""
        rng = np.random.default_rng(self.seed)
        ends = np.cumsum(self.examples.draws)
        points = (np.arange(count) + rng.random()) * (ends[-1] / count)
        return rng.permutation(np.searchsorted(ends, points))

    def _row(self, index: int, rng: Random) -> _Row:
        text = self.examples.texts[index]
        if self.augment and rng.random() < _DISGUISED_SHARE:
            return self._encoded(index, rng.choice(_LEAVING_TRACES)(text, rng), None)
        row = self._undisguised.get(index) or self._encoded(index, text, self.examples.spans[index])
        if len(self._undisguised) < _MOST_REMEMBERED:
            self._undisguised[index] = row
        return row

    def _encoded(self, index: int, text: str, spans: list[Span] | None) -> _Row:
        marks: list[float] = []
        if spans:
            traced = trace(text)
            plain = traced.text
            for start, end in self.tokeniser.offsets(plain):
                start, end = traced.original(min(start, end - 1), end) if end else (0, 0)
                marks.append(float(any(start < to and since < end for since, to in spans)))
        else:
            plain = normalise(text)
        kept = in_window(self.config)
        return _Row(
            self.tokeniser.encode([plain])[0][kept], self.examples.targets[index], marks[kept]
        )

    def _surrounded(self, row: _Row, fillers: list[int], rng: Random) -> _Row:
        """The row amid harmless ones, like a long text's window: as bad as its worst part."""
        room = self.config.window - MARKS
        length = rng.choice((room, rng.randint(room // 3, room)))
        ids, targets = row.ids, row.targets.copy()
        marks = row.marks or [0.0 if targets[ABUSIVE] < _HARMLESS else np.nan] * len(ids)
        targets[SENTIMENT_COLUMNS] = np.nan
        while (missing := length - len(ids)) > 0:
            other = self._row(rng.choice(fillers), rng)
            if not other.ids:
                break
            targets[ABUSE_COLUMNS] = np.maximum(
                targets[ABUSE_COLUMNS], np.nan_to_num(other.targets[ABUSE_COLUMNS])
            )
            blank = [0.0] * min(missing, len(other.ids))
            if rng.random() < 0.5:
                ids, marks = other.ids[-missing:] + ids, blank + marks
            else:
                ids, marks = ids + other.ids[:missing], marks + blank
        return _Row(ids, targets, marks)
