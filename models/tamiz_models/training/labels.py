"""One row's label cells as numbers, however a spreadsheet or a person wrote them."""

import math
import re
from collections.abc import Mapping
from typing import Any

import msgspec

from tamiz_models.heads import ABUSE_HEADS, HEADS, SENTIMENTS
from tamiz_models.text.edits import Span

TEACHER_COLUMNS = tuple(f"teacher_{head}" for head in HEADS)
COLUMNS = (*ABUSE_HEADS, "sentiment", *TEACHER_COLUMNS, "weight", "spans")
_UNKNOWN = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "-"))
_ANSWERS = {
    **dict.fromkeys(("true", "t", "yes", "y", "verdadero", "vero", "sí", "sì", "si"), 1.0),
    **dict.fromkeys(("false", "f", "no", "n", "falso"), 0.0),
}
_THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2},\d{3}")
_MOODS = {spelling: name for name in SENTIMENTS for spelling in (name, name[:3])}


def _word(cell: Any) -> str:
    return "" if cell is None else str(cell).strip().lower()


def _number(row: Mapping[str, Any], column: str, most: float = 1) -> float:
    cell = row.get(column)
    if cell is None or (isinstance(cell, float) and 0 <= cell <= most):
        return math.nan if cell is None else cell
    if (word := _word(cell)) in _UNKNOWN:
        return math.nan
    if _THOUSANDS_OR_DECIMAL.fullmatch(word) and most > 1:
        raise ValueError(f"{column} {word} is ambiguous: write it without the comma")
    try:
        number = float(_ANSWERS.get(word, word.removesuffix("%").replace(",", ".")))
    except ValueError:
        number = math.nan
    number /= 100 if word.endswith("%") else 1
    if not 0 <= number <= most:
        expected = "from 0 to 1, yes or no" if most == 1 else "zero or more"
        raise ValueError(f"{column} must be a number, {expected}")
    return number


def numbers_of(row: Mapping[str, Any]) -> list[float]:
    """A label for each head, a teacher's probability for each, and the weight; NaN if unknown."""
    if (mood := _word(row.get("sentiment"))) in _UNKNOWN:
        moods = [math.nan] * len(SENTIMENTS)
    elif mood in _MOODS:
        moods = [float(_MOODS[mood] == name) for name in SENTIMENTS]
    else:
        raise ValueError(f"sentiment must be one of {', '.join(SENTIMENTS)}")
    taught = [_number(row, column) for column in TEACHER_COLUMNS]
    if len({math.isnan(share) for share in taught[-len(SENTIMENTS) :]}) > 1:
        raise ValueError(f"{', '.join(TEACHER_COLUMNS[-len(SENTIMENTS) :])} go together")
    given = [_number(row, head) for head in ABUSE_HEADS]
    return [*given, *moods, *taught, _number(row, "weight", 1e30)]


def spans_of(row: Mapping[str, Any]) -> list[Span] | None:
    cell = row.get("spans")
    if not cell or _word(cell) in _UNKNOWN:
        return None
    try:
        if isinstance(cell, str):
            return msgspec.json.decode(cell, type=list[Span]) or None
        return msgspec.convert(cell, list[Span])
    except ValueError as error:
        raise ValueError("spans must look like [[start, end], …]") from error
