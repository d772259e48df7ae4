"""What real words look like, so that a disguise is undone only where a word comes out of it.

Both tables are counted from the training data by `tamiz_models.training.wordlists`.
"""

import gzip
import math
from functools import cache, lru_cache
from pathlib import Path

WORDS_FILE = Path(__file__).with_name("words.txt.gz")
PAIRS_FILE = Path(__file__).with_name("pairs.txt.gz")
UNKNOWN = 1_000_000
LONGEST_WORD = 24
_STRAY_LETTER_COST = 11.0


def _entries(path: Path) -> list[str]:
    return gzip.decompress(path.read_bytes()).decode().split()


@cache
def _ranks() -> dict[str, int]:
    return {word: place for place, word in enumerate(_entries(WORDS_FILE), 1)}


@cache
def pairs() -> frozenset[str]:
    """Two Korean syllables or Chinese characters that belong together."""
    return frozenset(_entries(PAIRS_FILE))


def rank(word: str) -> int:
    """1 for the commonest Latin-script word, `UNKNOWN` for one that is not listed."""
    return _ranks().get(word.lower(), UNKNOWN)


def known(word: str) -> bool:
    return rank(word) < UNKNOWN


def fold_case(text: str) -> str:
    """Lower case with every character in its place ("İ" alone would become two)."""
    return text.replace("İ", "i").lower()


@lru_cache(maxsize=4096)
def word_starts(letters: str) -> tuple[int, ...]:
    """Where the second and later words begin in letters written without spaces.

    The likeliest split under Zipf's law. Letters that belong to no word stay together.
    """
    letters, ranks = fold_case(letters), _ranks()
    if letters in ranks:
        return ()
    best = [(0.0, 0, False)]  # for each prefix: cost, start of its last piece, whether a word
    for end in range(1, len(letters) + 1):
        choice = (best[-1][0] + _STRAY_LETTER_COST, end - 1, False)
        for start in range(max(0, end - LONGEST_WORD), end):
            if place := ranks.get(letters[start:end]):
                choice = min(choice, (best[start][0] + math.log(place + 10) + 2.5, start, True))
        best.append(choice)
    starts, end = [], len(letters)
    while end:
        _, end, is_word = best[end]
        if end and (is_word or best[end][2]):
            starts.append(end)
    return tuple(reversed(starts))
