"""Precision, recall, F1 and AUC for each head and language, and suggested thresholds."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from tamiz_models.heads import HEADS, SENTIMENT_COLUMNS, SENTIMENTS
from tamiz_models.inference.outputs import abuse_of, probabilities_of

FLAGGED = "flagged"
HIGH_PRECISION = 0.9
THRESHOLDS = np.arange(1, 100) / 100
_NEARBY = 0.05
_FEWEST_FLAGS = 10
Flags = NDArray[np.bool_]
Figures = NDArray[np.floating]
Judge = Callable[[NDArray[np.float32]], tuple[Flags, Figures]]
"""A policy: from logits to flags, and to scores from 0 to 1."""


class Measure(msgspec.Struct, frozen=True):
    """None where a figure would divide by zero."""

    rows: int
    positives: int
    precision: float | None
    recall: float | None
    f1: float | None
    macro_f1: float | None
    accuracy: float | None
    auc: float | None


class Suggestion(msgspec.Struct, frozen=True):
    threshold: float
    precision: float | None
    recall: float | None
    f1: float | None


class HeadResult(msgspec.Struct, frozen=True, omit_defaults=True):
    overall: Measure
    by_language: dict[str, Measure]
    suggested: dict[str, Suggestion] = {}
    f1_by_fold: list[float | None] = []


class Answers(NamedTuple):
    """One head's, on the rows that label it."""

    rows: NDArray[np.intp]
    truth: Flags
    decided: Flags
    scores: Figures


def decisions_of(logits: NDArray[np.float32]) -> Flags:
    """Yes from a probability of a half, and to the likeliest sentiment."""
    decided = logits > 0
    likeliest = logits[:, SENTIMENT_COLUMNS].argmax(axis=1, keepdims=True)
    decided[:, SENTIMENT_COLUMNS] = likeliest == np.arange(len(SENTIMENTS))
    return decided


def _ratio(part: float, whole: float) -> float | None:
    return round(float(part / whole), 4) if whole else None


def measure(truth: Flags, decided: Flags, scores: Figures | None = None) -> Measure:
    rows, positives, flags = len(truth), int(truth.sum()), int(decided.sum())
    caught, cleared = (truth & decided).sum(), (~truth & ~decided).sum()
    both = 0 < positives < rows
    return Measure(
        rows,
        positives,
        _ratio(caught, flags),
        _ratio(caught, positives),
        _ratio(2 * caught, flags + positives),
        _ratio(caught / (flags + positives) + cleared / (2 * rows - flags - positives), 1)
        if both
        else None,
        _ratio(caught + cleared, rows),
        _ratio(roc_auc_score(truth, scores), 1) if both and scores is not None else None,
    )


def sweep(truth: Flags, scores: Figures) -> list[Measure]:
    return [measure(truth, scores >= threshold) for threshold in THRESHOLDS]


def peak(figures: Sequence[float | None]) -> int:
    """Which of `THRESHOLDS` does best with its neighbours: a broad peak outlasts a lucky spike."""
    near = np.exp(-(((THRESHOLDS[:, None] - THRESHOLDS) / _NEARBY) ** 2) / 2)
    smooth = (near @ [figure or 0 for figure in figures] / near.sum(axis=1)).round(4)
    tied = np.flatnonzero(smooth == smooth.max())
    return int(tied[len(tied) // 2])


def suggest(truth: Flags, scores: Figures) -> dict[str, Suggestion]:
    if truth.all() or not truth.any():
        return {}
    measures = sweep(truth, scores)
    places = {"best_f1": peak([each.f1 for each in measures])}
    for place, each in enumerate(measures):
        enough = (scores >= THRESHOLDS[place]).sum() >= _FEWEST_FLAGS
        if enough and (each.precision or 0) >= HIGH_PRECISION:
            places.setdefault("high_precision", place)
    return {
        aim: Suggestion(
            float(THRESHOLDS[at]), measures[at].precision, measures[at].recall, measures[at].f1
        )
        for aim, at in places.items()
    }


def answers_of(
    labels: NDArray[np.float32], logits: NDArray[np.float32], judge: Judge | None = None
) -> Iterator[tuple[str, Answers]]:
    """For each head that both have; with a policy, also for its flags."""
    exact = probabilities_of(logits.astype(np.float64))
    columns = list(zip(HEADS, labels.T, decisions_of(logits).T, exact.T, strict=True))
    if judge and not np.isnan(abuse_of(logits)).all():
        columns.insert(0, (FLAGGED, abuse_of(labels), *judge(logits)))
    for head, truth, decided, scores in columns:
        if len(rows := np.flatnonzero(~np.isnan(truth + scores))):
            yield head, Answers(rows, truth[rows] >= 0.5, decided[rows], scores[rows])


def result_of(
    head: str, answers: Answers, langs: Sequence[str], folds: Sequence[int]
) -> HeadResult:
    rows, *columns = answers

    def by(keys: Sequence[str] | Sequence[int]) -> dict[str, Measure]:
        own = np.array(keys)[rows]
        return {
            str(key): measure(*(column[own == key] for column in columns)) for key in np.unique(own)
        }

    has_threshold = head not in (FLAGGED, *SENTIMENTS)
    return HeadResult(
        measure(answers.truth, answers.decided, answers.scores),
        by(langs),
        suggest(answers.truth, answers.scores) if has_threshold else {},
        [each.f1 for each in by(folds).values()] if len(set(folds)) > 1 else [],
    )
