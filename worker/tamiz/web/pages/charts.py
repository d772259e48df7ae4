"""Stacked bars by day, in percent of the plot, so that it stretches and its labels do not."""

import math
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple


class Block(NamedTuple):
    series: str
    amount: int
    top: float
    height: float


class Bar(NamedTuple):
    day: date
    left: float
    blocks: list[Block]


class Chart(NamedTuple):
    series: Sequence[str]
    ceiling: int
    step: float
    bars: list[Bar]


def _round_up(value: int) -> int:
    """To a round figure whose half is whole."""
    magnitude: int = 10 ** max(0, math.floor(math.log10(max(value, 1))))
    return next(n * magnitude for n in (2, 4, 6, 8, 10) if n * magnitude >= value)


def by_day(
    since: date, until: date, series: Sequence[str], counts: Mapping[date, Sequence[int]]
) -> Chart:
    """`counts` has one for each series, from the bottom up. A day that it lacks is empty."""
    days = [since + timedelta(days=number) for number in range((until - since).days + 1)]
    ceiling, step = _round_up(max(sum(counts.get(day, ())) for day in days)), 100 / len(days)
    bars = []
    for place, day in enumerate(days):
        blocks, top = [], 100.0
        for name, count in zip(series, counts.get(day, [0] * len(series)), strict=True):
            height = 100 * count / ceiling
            top -= height
            blocks.append(Block(name, count, round(top, 2), round(height, 2)))
        bars.append(Bar(day, round(place * step, 2), blocks))
    return Chart(series, ceiling, round(step, 2), bars)
