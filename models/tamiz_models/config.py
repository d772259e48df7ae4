"""A model's `config.json`: all that is needed to rebuild it, as plain data."""

from typing import Any, Literal

import msgspec

from tamiz_models.heads import HEADS, SENTIMENTS

TokenKind = Literal["subwords", "characters", "words", "pinyin", "morphemes", "encoder"]


class Config(msgspec.Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    network: str
    options: dict[str, Any] = {}
    window: int = 128
    """The most tokens that the network reads at once, with the start and end marks."""
    tokens: TokenKind = "subwords"
    keep_end: bool = False
    """Whether a long text is cut to its last window, instead of being read in several."""
    terms: tuple[str, ...] = ()
    """For the lexicon feature: a marker token follows each of these in a text."""
    heads: tuple[str, ...] = HEADS
    """Those that were trained. The network's other columns mean nothing."""
    calibration: dict[str, tuple[float, float]] = {}
    """A scale and a shift for a head's logit."""

    def __post_init__(self) -> None:
        if unknown := {*self.heads, *self.calibration} - set(HEADS):
            raise ValueError(f"unknown head {min(unknown)!r}")
        if not self.heads or 0 < len(set(SENTIMENTS) - set(self.heads)) < len(SENTIMENTS):
            raise ValueError("heads must name some head, and all three sentiments or none")
        if self.window < 8:
            raise ValueError("window must be 8 or more")
