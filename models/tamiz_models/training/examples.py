"""Labelled rows to training targets."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tamiz_models.errors import ModelError
from tamiz_models.heads import ABUSE_HEADS, HEADS
from tamiz_models.text.edits import Span
from tamiz_models.training.labels import numbers_of, spans_of

TEACHER_SHARE = 0.7


class BadRow(ModelError):
    """About the row that was read last, so that a reader can name its file and line."""

    def __init__(self, number: int, problem: str) -> None:
        super().__init__(f"training row {number}: {problem}")
        self.problem = problem


@dataclass(frozen=True)
class Examples:
    texts: list[str]
    langs: list[str]
    labels: NDArray[np.float32]
    """`[rows, len(HEADS)]` as given, to measure against; NaN where nothing is known."""
    targets: NDArray[np.float32]
    """The labels blended with a teacher's probabilities, to fit."""
    weights: NDArray[np.float64]
    """NaN where none is given."""
    spans: list[list[Span] | None]

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: "Examples") -> "Examples":
        return Examples(
            self.texts + other.texts,
            self.langs + other.langs,
            np.vstack([self.labels, other.labels]),
            np.vstack([self.targets, other.targets]),
            np.concatenate([self.weights, other.weights]),
            self.spans + other.spans,
        )

    @property
    def heads(self) -> tuple[str, ...]:
        """Those that some row has a target for."""
        columns = zip(HEADS, self.targets.T, strict=True)
        return tuple(head for head, column in columns if not np.isnan(column).all())

    @property
    def labelled(self) -> NDArray[np.bool_]:
        return np.asarray(~np.isnan(self.labels).all(axis=1))

    @property
    def draws(self) -> NDArray[np.float64]:
        """How often each row is drawn, relatively. One with nothing to teach never is."""
        return np.where(np.isnan(self.targets).all(axis=1), 0, np.nan_to_num(self.weights, nan=1))

    def one_sided(self) -> list[str]:
        """The yes-or-no heads whose targets are all the same."""
        columns = zip(ABUSE_HEADS, self.targets.T, strict=False)
        return [head for head, column in columns if len(np.unique(column[column >= 0])) == 1]

    def where(self, chosen: Iterable[bool]) -> "Examples":
        rows = np.flatnonzero(np.fromiter(chosen, bool, len(self))).tolist()
        return Examples(
            [self.texts[row] for row in rows],
            [self.langs[row] for row in rows],
            self.labels[rows],
            self.targets[rows],
            self.weights[rows],
            [self.spans[row] for row in rows],
        )


def unlabelled(texts: Iterable[str]) -> Examples:
    return _merged({"text": text} for text in texts)


def from_rows(rows: Iterable[Mapping[str, Any]]) -> Examples:
    """Rows of one text become one example: the first value given for each column stands."""
    examples = _merged(rows)
    if not examples.heads:
        raise ModelError(f"no row has a label: give one of {', '.join(ABUSE_HEADS)} or sentiment")
    return examples


def _merged(rows: Iterable[Mapping[str, Any]]) -> Examples:
    places: dict[str, int] = {}
    langs: list[str] = []
    values: list[NDArray[np.float32]] = []
    spans: list[list[Span] | None] = []
    for number, row in enumerate(rows, 1):
        try:
            if not isinstance(text := row.get("text"), str):
                raise ValueError("text is missing")
            numbers, marked = np.array(numbers_of(row), np.float32), spans_of(row)
        except ValueError as error:
            raise BadRow(number, str(error)) from error
        place = places.setdefault(text, len(places))
        if place == len(values):
            langs.append(str(row.get("lang") or ""))
            values.append(numbers)
            spans.append(marked)
        else:
            values[place] = np.where(np.isnan(values[place]), numbers, values[place])
            spans[place] = spans[place] or marked
    table = np.array(values, np.float32).reshape(-1, 2 * len(HEADS) + 1)
    given, taught, weights = table[:, : len(HEADS)], table[:, len(HEADS) : -1], table[:, -1]
    blend = TEACHER_SHARE * taught + (1 - TEACHER_SHARE) * given
    targets = np.where(np.isnan(taught), given, np.where(np.isnan(given), taught, blend))
    return Examples(list(places), langs, given, targets, weights.astype(float), spans)
