"""The feature sets: each reads a message as some sequences, whose n-grams are counted."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from tamiz_models.authorship.method import Feature
from tamiz_models.authorship.writing import Tree, Writing

Gram = Sequence[str]
# How a message opens and closes is among the steadiest habits.
_START, _END = "\x02", "\x03"
_SHAPES = [
    (regex.compile(pattern), mark)
    for pattern, mark in (
        (r"\p{Lu}\p{M}*", "A"),
        (r"(?:\p{Ll}\p{M}*)+", "a"),
        (r"(?:\p{Lo}\p{M}*)+", "x"),
        (r"\d+", "0"),
    )
]


def shape(text: str) -> str:
    """Capitals, punctuation, spacing and emoji without the topic: "OK... c u" is "AA... a a"."""
    for pattern, mark in _SHAPES:
        text = pattern.sub(mark, text)
    return text


def paths(tree: Tree) -> Iterator[tuple[str, ...]]:
    """The relations from the root down to each leaf. The root's own is not one of them."""
    parents = {token.head for token in tree}
    for place, token in enumerate(tree, 1):
        if place not in parents and token.head:
            upwards = []
            while token.head:
                upwards.append(token.relation)
                token = tree[token.head - 1]
            yield tuple(reversed(upwards))


class FeatureSet(NamedTuple):
    sequences: Callable[[Writing], Iterable[Gram]]
    sizes: tuple[int, ...]
    weight: float
    """Beside the others, when several are used."""


FEATURE_SETS = {
    Feature.CHARACTERS: FeatureSet(lambda each: [_START + each.text + _END], (1, 2, 3, 4), 1.0),
    Feature.SHAPES: FeatureSet(lambda each: [_START + shape(each.text) + _END], (1, 2, 3, 4), 0.5),
    Feature.TAGS: FeatureSet(
        lambda each: [(_START, *(token.tag for token in tree), _END) for tree in each.trees],
        (1, 2, 3),
        0.5,
    ),
    Feature.PATHS: FeatureSet(
        lambda each: [path for tree in each.trees for path in paths(tree)], (1, 2), 0.25
    ),
}


def ngrams(message: Writing, feature: Feature, sizes: Iterable[int] = ()) -> list[Gram]:
    """A stretch that several paths share counts once for each, as in Castillo Velásquez et al."""
    chosen = FEATURE_SETS[feature]
    sizes = sorted(sizes) or chosen.sizes
    return [
        sequence[start : start + size]
        for sequence in chosen.sequences(message)
        for size in sizes
        for start in range(len(sequence) - size + 1)
    ]
