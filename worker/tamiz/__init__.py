"""Streaming moderation. `Moderator().check(texts)` gives a `Verdict` for each text."""

from typing import TYPE_CHECKING

from tamiz.verdict import Verdict

if TYPE_CHECKING:
    from tamiz.moderator import Moderator

__all__ = ["Moderator", "Verdict"]


def __getattr__(name: str) -> object:
    # Importing torch takes seconds, which commands that run no model should not pay.
    if name == "Moderator":
        from tamiz.moderator import Moderator

        return Moderator
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
