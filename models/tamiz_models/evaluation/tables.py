"""A comparison's figures as rows of text, for a terminal and for the report alike."""

from collections.abc import Iterator, Mapping
from statistics import stdev
from typing import NamedTuple

from tamiz_models.heads import HEADS
from tamiz_models.metrics import FLAGGED, HIGH_PRECISION, HeadResult, Measure

Results = Mapping[str, Mapping[str, HeadResult]]
_AIMS = {"best_f1": "best F1", "high_precision": f"precision {HIGH_PRECISION}"}


class Table(NamedTuple):
    title: str
    headings: tuple[str, ...]
    rows: list[tuple[str, ...]]


def _shown(*figures: float | None) -> tuple[str, ...]:
    return tuple("–" if figure is None else f"{figure:.3f}" for figure in figures)


def _cells(of: Measure, by_fold: list[float | None]) -> tuple[str, ...]:
    precision, recall, f1, *rest = _shown(of.precision, of.recall, of.f1, of.macro_f1, of.auc)
    if len(known := [each for each in by_fold if each is not None]) > 1:
        f1 += f" ±{stdev(known):.3f}"
    return f"{of.positives:,}/{of.rows:,}", precision, recall, f1, *rest


def heads_in(results: Results) -> list[str]:
    return [head for head in (FLAGGED, *HEADS) if any(head in own for own in results.values())]


def tables_of(results: Results, head: str) -> Iterator[Table]:
    found = {name: heads[head] for name, heads in results.items() if head in heads}
    figures = "Yes/rows", "Precision", "Recall", "F1", "Macro-F1", "AUC"
    overall = [(name, *_cells(own.overall, own.f1_by_fold)) for name, own in found.items()]
    yield Table(head, ("Model", *figures), overall)
    by_language = [
        (lang, name, *_cells(each, []))
        for name, own in found.items()
        for lang, each in own.by_language.items()
    ]
    if len(by_language) > len(found):
        by_language.sort(key=lambda row: row[0])
        yield Table(f"{head}, by language", ("Lang", "Model", *figures), by_language)
    if suggested := [
        (name, _AIMS[aim], f"{each.threshold:.2f}", *_shown(each.precision, each.recall, each.f1))
        for name, own in found.items()
        for aim, each in own.suggested.items()
    ]:
        headings = "Model", "For", "Threshold", *figures[1:4]
        yield Table(f"{head}, suggested thresholds", headings, suggested)
