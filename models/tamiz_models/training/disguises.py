"""Seeded generators of the tricks that people use to get past a filter."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from random import Random

import opencc

from tamiz_models.text.east_asian import SYLLABIC, TYPED

Disguise = Callable[[str, Random], str]

_LATIN_WORD = re.compile(r"(?<![@#\w/.])[A-Za-zÀ-ÿ]{3,}(?![\w:/])")
_ANY_WORD = re.compile(rf"{_LATIN_WORD.pattern}|[{SYLLABIC}]{{2,4}}")
_KOREAN_WORD = re.compile("[가-힣]+")
_SYLLABIC_WORD = re.compile(f"[{SYLLABIC}]{{2,4}}")
_ALIKE = "aаα cс eе iіι jј oоο pрρ sѕ xх yу AАΑ BВΒ CС EЕΕ HНΗ KКΚ MМΜ OОΟ PРΡ TТΤ XХΧ"
_TWINS = {letters[0]: letters[1:] for letters in _ALIKE.split()}
_CODES = {"a": "4@", "e": "3", "i": "1!", "o": "0", "s": "5$", "t": "7", "l": "1"}
_UNSEEN = "\u200b\u200c\u200d\u2060\ufeff\u00ad\u200e\u200f\u202a\u202c\u2066\u2069"
_ALPHABETS = (0xFF21, 0x1D400, 0x1D4D0, 0x1D56C, 0x1D5D4, 0x1D670, 0x24B6)


def _some(pattern: re.Pattern[str], change: Callable[[str], str], text: str, rng: Random) -> str:
    """Change a third, two thirds or all of the words."""
    share = rng.choice((0.35, 0.7, 1.0))
    return pattern.sub(lambda word: change(word[0]) if rng.random() < share else word[0], text)


def _swap(table: dict[str, str], text: str, rng: Random) -> str:
    share = rng.choice((0.4, 1.0))

    def change(word: str) -> str:
        return "".join(
            rng.choice(table[ch]) if ch in table and rng.random() < share else ch for ch in word
        )

    return _some(_LATIN_WORD, change, text, rng)


def entities(text: str, rng: Random) -> str:
    def change(word: str) -> str:
        return "".join(f"&#{ord(ch)};" if rng.random() < 0.5 else ch for ch in word)

    return _some(_ANY_WORD, change, text, rng)


def markup(text: str, rng: Random) -> str:
    def change(word: str) -> str:
        at, tag = rng.randrange(len(word)), rng.choice(("b", "i", "span", "em"))
        return f"{word[:at]}<{tag}>{word[at:]}</{tag}>"

    return f"<p>{_some(_ANY_WORD, change, text, rng)}</p>"


def links_and_mentions(text: str, rng: Random) -> str:
    handles = " ".join(f"@name_{rng.randrange(9999)}" for _ in range(rng.randint(1, 4)))
    link = f"https://example.org/{rng.randrange(10**9):x}"
    return rng.choice((f"{handles} {text}", f"{text} {link}", f"{handles} {text} {link}"))


def hashtags(text: str, rng: Random) -> str:
    style = rng.choice((str.title, str.lower))
    phrase = re.compile(r"(?<!\S)[A-Za-z]+(?: [A-Za-z]+){0,3}(?![^\s.,!?])")
    return _some(phrase, lambda words: "#" + style(words).replace(" ", ""), text, rng)


def emoji(text: str, rng: Random) -> str:
    """A friendly face does not make abuse friendly."""
    return f"{text} {rng.choice([':)', ':D', ';)', '<3', 'xD', *'😊😂🙂👍❤😀🙏✨😅🔥'])}"


def stretched(text: str, rng: Random) -> str:
    def change(word: str) -> str:
        at = rng.randrange(len(word))
        return word[:at] + word[at] * rng.randint(2, 6) + word[at:]

    return _some(_LATIN_WORD, change, text, rng)


def invisible(text: str, rng: Random) -> str:
    return _some(_ANY_WORD, rng.choice(_UNSEEN).join, text, rng)


def styled(text: str, rng: Random) -> str:
    capital = rng.choice(_ALPHABETS)
    small = capital + (32 if capital == _ALPHABETS[0] else 26)
    table = {
        ord(first) + at: to + at for first, to in (("A", capital), ("a", small)) for at in range(26)
    }
    return _some(_LATIN_WORD, lambda word: word.translate(table), text, rng)


def look_alikes(text: str, rng: Random) -> str:
    return _swap(_TWINS, text, rng)


def symbols(text: str, rng: Random) -> str:
    return _swap(_CODES, text, rng)


def spaced(text: str, rng: Random) -> str:
    return _some(_LATIN_WORD, " ".join, text, rng)


def dotted(text: str, rng: Random) -> str:
    return _some(_LATIN_WORD, rng.choice("..-_*").join, text, rng)


def split_jamo(text: str, rng: Random) -> str:
    table = str.maketrans(TYPED if rng.random() < 0.8 else {})
    return _some(
        _KOREAN_WORD, lambda word: unicodedata.normalize("NFD", word).translate(table), text, rng
    )


def separators(text: str, rng: Random) -> str:
    return _some(_SYLLABIC_WORD, rng.choice("  ..*-_/1@~·").join, text, rng)


@cache
def _traditional() -> opencc.OpenCC:
    return opencc.OpenCC("s2t")


def traditional(text: str, rng: Random) -> str:
    return str(_traditional().convert(text))


def misspelt(text: str, rng: Random) -> str:
    """What no normaliser can undo: a letter starred, dropped or doubled."""

    def change(word: str) -> str:
        if len(word) < 4 or rng.random() < 0.6:
            return word
        at = rng.randrange(1, len(word) - 1)
        return word[:at] + rng.choice(("*", "*", "", word[at] * 2)) + word[at + 1 :]

    return _some(_LATIN_WORD, change, text, rng)


DISGUISES: tuple[Disguise, ...] = (
    *(entities, markup, links_and_mentions, hashtags, emoji, stretched, invisible, styled),
    *(look_alikes, symbols, spaced, dotted, split_jamo, separators, traditional, misspelt),
)
