"""A message as evidence of style."""

import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

LONGEST_TEXT = 1000
"""Characters. The rest of a message is not read."""


class Token(NamedTuple):
    tag: str
    head: int
    """Its parent's place in the sentence, counted from 1. The root has 0."""
    relation: str


Tree = tuple[Token, ...]


class Writing(NamedTuple):
    text: str
    trees: tuple[Tree, ...] = ()
    """One a sentence, where the message has been parsed."""


def writing(text: str, trees: Iterable[Tree] = ()) -> Writing:
    """Case, spelling and spacing stay, since they are the style. What a file format adds goes."""
    text = text.strip().replace("\r\n", "\n")
    return Writing(unicodedata.normalize("NFC", text[:LONGEST_TEXT]), tuple(trees))


def wording(message: Writing) -> str:
    """Equal for messages that repeat each other."""
    return " ".join(message.text.casefold().split())


def distinct(messages: Iterable[Writing]) -> list[Writing]:
    """A repeat says nothing new, and would be recognised when held out from its twin."""
    first: dict[str, Writing] = {}
    for message in messages:
        first.setdefault(wording(message), message)
    return [message for words, message in first.items() if words]
