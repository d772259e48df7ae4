"""Perspective's attributes and spans, from Tamiz's verdicts."""

import re
from collections.abc import Iterator

from tamiz.verdict import Verdict

_CATEGORIES = {
    "IDENTITY_ATTACK": "hate",
    "INSULT": "insult",
    "PROFANITY": "profanity",
    "THREAT": "threat",
}
PRODUCTION = ("TOXICITY", "SEVERE_TOXICITY", *_CATEGORIES)
_SENTENCE_END = re.compile(r"""(?:(?<![.!?…])[.!?…]++["'”’)]*+\s|[。！？]++[」』”’）]*+|\n)\s*""")


def value(attribute: str, verdict: Verdict) -> float | None:
    """None for an attribute that Tamiz, or this model, cannot score."""
    attribute = attribute.removesuffix("_EXPERIMENTAL")
    if attribute == "TOXICITY":
        return verdict.abusive
    if attribute != "SEVERE_TOXICITY":
        return verdict.categories.get(_CATEGORIES.get(attribute, ""))
    needed = verdict.abusive, *(verdict.categories[name] for name in _CATEGORIES.values())
    if len(known := [each for each in needed if each is not None]) < len(needed):
        return None
    abusive, hate, insult, profanity, threat = known
    return round(abusive * max(hate, threat, insult * profanity), 4)


def sentences(text: str) -> list[str]:
    """They join to give the text again."""
    lead = len(text) - len(text.lstrip())
    ends = [found.end() for found in _SENTENCE_END.finditer(text, lead) if found.end() < len(text)]
    return [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True)]


def utf16_ranges(parts: list[str]) -> Iterator[tuple[int, int]]:
    end = 0
    for part in parts:
        begin, end = end, end + len(part.encode("utf-16-le")) // 2
        yield begin, end
