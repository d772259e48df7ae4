"""What Tamiz says about one text."""

from typing import Literal

import msgspec

Level = Literal["ok", "moderate", "severe"]
LEVELS: tuple[Level, ...] = ("ok", "moderate", "severe")


class Verdict(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    id: str | None = None
    lang: str
    score: float
    """Offensiveness, from 0 to 100."""
    level: Level
    flagged: bool
    abusive: float
    categories: dict[str, float]
    target: Literal["person", "group"] | None
    sentiment: dict[str, float] | None
    """None where no model read the text."""
    spans: list[tuple[int, int]]
    """Code-point ranges of the original text that caused a flag."""
    reasons: list[str]
    model: str
    truncated: bool = False
    """Whether only the text's two ends were scored."""
