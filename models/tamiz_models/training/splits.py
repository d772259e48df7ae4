"""Dividing examples so that no text has a copy on the other side."""

import hashlib

import numpy as np
import regex
from numpy.typing import NDArray

from tamiz_models.errors import ModelError
from tamiz_models.text.normaliser import normalise
from tamiz_models.text.words import fold_case
from tamiz_models.training.examples import Examples

HELD_OUT = 0.1
_TRIMMINGS = regex.compile(r"^rt (?=@user)|@user|\burl\b|[^\p{L}\p{M}]")


def gist(text: str) -> str:
    """What copies share: the letters, without case, disguises, mentions, links or numbers."""
    plain = fold_case(normalise(text))
    return _TRIMMINGS.sub("", plain) or plain


def _lot(text: str, draw: int) -> float:
    digest = hashlib.blake2b(
        gist(text).encode(errors="replace"), digest_size=6, salt=bytes([draw])
    ).digest()
    return int.from_bytes(digest) / 2**48


def hold_out(
    examples: Examples, share: float = HELD_OUT, draw: int = 0
) -> tuple[Examples, Examples]:
    """Rows to fit and rows held out.

    A text's lot depends only on its gist and the draw. So what is held out of one export is held
    out of any other, and models trained on either can be compared on it.
    """
    held = np.array([_lot(text, draw) < share for text in examples.texts], bool)
    return examples.where(~held), examples.where(held)


def without_copies(examples: Examples, of: Examples) -> Examples:
    taken = set(map(gist, of.texts))
    return examples.where(gist(text) not in taken for text in examples.texts)


def folds(examples: Examples, count: int, seed: int) -> NDArray[np.int64]:
    """The fold that tests each row. Every mix of labels is dealt out evenly."""
    gists = [gist(text) for text in examples.texts]
    mixes = np.nan_to_num(examples.labels, nan=-1).round().tolist()
    mix_of = dict(zip(gists, mixes, strict=True))
    if len(mix_of) < count:
        raise ModelError(f"{count} folds need as many different texts, and there are {len(mix_of)}")
    distinct = sorted(mix_of)
    np.random.default_rng(seed).shuffle(distinct)
    distinct.sort(key=mix_of.__getitem__)
    fold_of = {each: place % count for place, each in enumerate(distinct)}
    return np.array([fold_of[each] for each in gists])
