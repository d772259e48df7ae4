"""Messages that another parser has analysed, in CoNLL-U (universaldependencies.org/format.html).

`# user_id = …` names the writer of the sentences from there on. A sentence is a message, unless it
has the same `# message_id = …` as the one before it.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from tamiz_models.authorship.writing import Token, Tree, Writing, writing
from tamiz_models.errors import ModelError

MOST_TOKENS = 1000
"""In one message."""
_COLUMNS = 10
_NUMBER = re.compile(r"[0-9]{1,6}")
_CONTRACTION_OR_EMPTY_NODE = re.compile(r"[0-9]+[-.][0-9]+")


class _Sentence(NamedTuple):
    line: int
    user_id: str | None
    message_id: str | int
    text: str
    tree: Tree


def _is_tree(tokens: Tree) -> bool:
    """Whether every token is reached from a root, so that no head dangles or loops."""
    children: dict[int, list[int]] = {}
    for place, token in enumerate(tokens, 1):
        children.setdefault(token.head, []).append(place)
    reached = [0]
    for place in reached:
        reached += children.get(place, [])
    return len(reached) > len(tokens)


def _word(number: int, line: str, place: int) -> tuple[str, Token] | None:
    """Its spelling, with the space after it, and its analysis."""
    columns = line.split("\t")
    if len(columns) != _COLUMNS:
        raise ModelError(f"line {number}: CoNLL-U has {_COLUMNS} columns with tabs between them")
    name, form, _, universal_tag, own_tag, _, head, relation, _, notes = columns
    if _CONTRACTION_OR_EMPTY_NODE.fullmatch(name):
        return None
    if name != str(place):
        raise ModelError(f"line {number}: expected word {place}; a blank line ends a sentence")
    if place > MOST_TOKENS:
        raise ModelError(f"line {number}: a message may have at most {MOST_TOKENS:,} words")
    if not _NUMBER.fullmatch(head):
        raise ModelError(f"line {number}: the head is not a number; the file must be parsed")
    tag = universal_tag if own_tag == "_" else own_tag
    return form + " " * ("SpaceAfter=No" not in notes), Token(tag, int(head), relation)


def _sentences(lines: Iterable[str]) -> Iterator[_Sentence]:
    user_id = None
    numbered = enumerate((line.strip() for line in lines), 1)
    for _, block in filter(lambda run: run[0], groupby(numbered, lambda each: bool(each[1]))):
        comments: dict[str, str] = {}
        words: list[tuple[str, Token]] = []
        for number, line in block:
            if line.startswith("#"):
                key, _, value = line[1:].partition("=")
                comments[key.strip()] = value.strip()
            elif word := _word(number, line, len(words) + 1):
                words.append(word)
        user_id = comments.get("user_id", comments.get("author", user_id)) or None
        tree = tuple(token for _, token in words)
        if not _is_tree(tree):
            raise ModelError(
                f"line {number}: the heads of the sentence that ends here form no tree"
            )
        if words:
            text = comments.get("text") or "".join(form for form, _ in words).rstrip()
            yield _Sentence(number, user_id, comments.get("message_id") or number, text, tree)


def read_conllu(lines: Iterable[str]) -> Iterator[tuple[str | None, Writing]]:
    """Each message and who wrote it. An error names the line, and never quotes it."""
    for (user_id, _), run in groupby(_sentences(lines), lambda it: (it.user_id, it.message_id)):
        texts, trees, words = [], [], 0
        for sentence in run:
            if (words := words + len(sentence.tree)) > MOST_TOKENS:
                raise ModelError(
                    f"line {sentence.line}: a message may have at most {MOST_TOKENS:,} words"
                )
            texts.append(sentence.text)
            trees.append(sentence.tree)
        yield user_id, writing(" ".join(texts), trees)
