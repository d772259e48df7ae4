"""What the normaliser undid before the model read a text."""

from typing import NamedTuple

from tamiz_models.text.normaliser import trace

_LONGEST = 5000


class Reading(NamedTuple):
    text: str
    undone: list[str]


def reading(text: str) -> Reading | None:
    """Of a long text's start. None if there is nothing to tell."""
    traced = trace(text[:_LONGEST])
    undone = [step for step in traced.undone if step != "spaces"]
    if not undone or traced.text.split() == text[:_LONGEST].split():
        return None
    return Reading(traced.text + "…" * (len(text) > _LONGEST), undone)
