"""Labelled rows to training targets."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from tamiz_models.errors import ModelError
from tamiz_models.heads import ABUSE_HEADS, HEADS, SENTIMENTS
from tamiz_models.text.edits import Span

TEACHER_SHARE = 0.7
_TEACHER_COLUMNS = [f"teacher_{head}" for head in HEADS]


@dataclass(frozen=True)
class Examples:
    texts: list[str]
    langs: list[str]
    targets: NDArray[np.float32]
    """`[rows, len(HEADS)]` probabilities; NaN where nothing is known."""
    weights: NDArray[np.float64]
    spans: list[list[Span] | None]

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Sequence[int]) -> "Examples":
        return Examples(
            [self.texts[row] for row in rows],
            [self.langs[row] for row in rows],
            self.targets[rows],
            self.weights[rows],
            [self.spans[row] for row in rows],
        )

    def split(self, share: float) -> tuple["Examples", "Examples"]:
        """Rows to fit and rows held out. A text's side depends on that text alone."""
        held = np.array([zlib.crc32(text.encode()) < share * 2**32 for text in self.texts])
        return self.take(np.flatnonzero(~held).tolist()), self.take(np.flatnonzero(held).tolist())


def _numbers(row: Mapping[str, Any], columns: Iterable[str]) -> list[float]:
    numbers = []
    for column in columns:
        value = row.get(column)
        try:
            number = np.nan if value is None or value == "" else float(value)
        except (TypeError, ValueError):
            number = -1.0
        if number < 0 or (number > 1 and column != "weight"):
            expected = "zero or more" if column == "weight" else "from 0 to 1"
            raise ValueError(f"{column} must be a number, {expected}")
        numbers.append(number)
    return numbers


def _labels(row: Mapping[str, Any]) -> list[float]:
    sentiment = str(row.get("sentiment") or "").lower()
    if sentiment and sentiment not in SENTIMENTS:
        raise ValueError(f"sentiment must be one of {', '.join(SENTIMENTS)}")
    moods = [float(sentiment == name) if sentiment else np.nan for name in SENTIMENTS]
    return _numbers(row, ABUSE_HEADS) + moods + _numbers(row, [*_TEACHER_COLUMNS, "weight"])


def from_rows(rows: Iterable[Mapping[str, Any]]) -> Examples:
    """Rows of one text become one example: the first value given for each column stands."""
    places: dict[str, int] = {}
    langs: list[str] = []
    values: list[NDArray[np.float32]] = []
    spans: list[list[Span] | None] = []
    for number, row in enumerate(rows, 1):
        try:
            if not isinstance(text := row.get("text"), str):
                raise ValueError("text is missing")
            labels = np.array(_labels(row), np.float32)
            marked = msgspec.convert(row.get("spans") or None, list[Span] | None)
        except ValueError as error:
            raise ModelError(f"training row {number}: {error}") from error
        place = places.setdefault(text, len(places))
        if place == len(values):
            langs.append(str(row.get("lang") or ""))
            values.append(labels)
            spans.append(marked)
        else:
            values[place] = np.where(np.isnan(values[place]), labels, values[place])
            spans[place] = spans[place] or marked
    table = np.array(values, np.float32).reshape(-1, 2 * len(HEADS) + 1)
    given, taught, weights = table[:, : len(HEADS)], table[:, len(HEADS) : -1], table[:, -1]
    blend = TEACHER_SHARE * taught + (1 - TEACHER_SHARE) * given
    targets = np.where(np.isnan(taught), given, np.where(np.isnan(given), taught, blend))
    if np.isnan(targets).all():
        raise ModelError(f"no row has a label: give one of {', '.join(ABUSE_HEADS)} or sentiment")
    return Examples(
        list(places), langs, targets, np.nan_to_num(weights, nan=1).astype(float), spans
    )
