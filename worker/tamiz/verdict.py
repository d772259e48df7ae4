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
    abusive: float | None
    """None, like each category, where the model lacks that head."""
    categories: dict[str, float | None]
    target: Literal["person", "group"] | None
    sentiment: dict[str, float] | None
    """None where no model read the text, or the model lacks sentiment."""
    spans: list[tuple[int, int]]
    """Code-point ranges of the original text that caused a flag."""
    reasons: list[str]
    model: str
    truncated: bool = False
    """Whether only the text's two ends were scored."""
