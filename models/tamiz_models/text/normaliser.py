"""The one normaliser that training, serving and the lexicon share."""

import re
from collections.abc import Callable
from typing import NamedTuple

from tamiz_models.text import characters, east_asian, markup, spelling
from tamiz_models.text.edits import Edit, Traced, apply

_EXTRA_SPACE = re.compile(r"^ +|(?<= ) +(?=[^ ])|(?<! ) +$")


def _spaces(text: str) -> list[Edit]:
    if "  " not in text and text[:1] != " " and text[-1:] != " ":
        return []
    return [(*match.span(), "") for match in _EXTRA_SPACE.finditer(text)]


class _Step(NamedTuple):
    name: str
    find: Callable[[str], list[Edit]]
    in_ascii: bool = True
    """Whether a text of ASCII alone can give it work."""


# Each step reads what the one before it wrote. Characters come first, so that later steps see
# plain letters; "@ss" is read before mentions are; double spaces still part spaced-out words.
_STEPS = (
    _Step("markup", markup.entities),
    _Step("reversed text", characters.overrides, in_ascii=False),
    _Step("styled letters", characters.flag_letters, in_ascii=False),
    _Step("unusual characters", characters.fold),
    _Step("combining marks", characters.marks, in_ascii=False),
    _Step("split syllables", east_asian.decomposed, in_ascii=False),
    _Step("markup", markup.tags),
    _Step("links", markup.links),
    _Step("markup", markup.emphasis),
    _Step("look-alike letters", characters.look_alikes, in_ascii=False),
    _Step("spaced letters", spelling.spaced),
    _Step("emoticons", markup.emoticons),
    _Step("symbols for letters", spelling.substitutes),
    _Step("mentions", markup.mentions),
    _Step("stretched letters", spelling.stretched),
    _Step("hashtags", markup.hashtags),
    _Step("spaced letters", spelling.broken),
    _Step("accents", spelling.accents, in_ascii=False),
    _Step("split syllables", east_asian.split_syllables, in_ascii=False),
    _Step("separators", east_asian.separators, in_ascii=False),
    _Step("spaces", _spaces),
)


def normalise(text: str) -> str:
    for _, find, in_ascii in _STEPS:
        if (in_ascii or not text.isascii()) and (edits := find(text)):
            text = apply(text, edits)
    return text


def trace(text: str) -> Traced:
    """The same text as `normalise` gives, with offsets into the original and what was undone."""
    traced = Traced.of(text)
    for name, find, in_ascii in _STEPS:
        if (in_ascii or not traced.text.isascii()) and (edits := find(traced.text)):
            traced = traced.edited(edits, name)
    return traced
