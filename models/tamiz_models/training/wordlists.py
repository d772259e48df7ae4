"""Count the normaliser's two tables: `python -m tamiz_models.training.wordlists DATA.parquet`."""

import gzip
import re
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import pyarrow.parquet

from tamiz_models.text import characters, markup, words
from tamiz_models.text.east_asian import SYLLABIC
from tamiz_models.text.edits import apply

_LANGUAGE_WEIGHTS = {"en": 1.0, "es": 3.0, "it": 5.0}  # the smaller corpora count for more
_WORD = re.compile(r"(?<![\w#@*$'])[a-zß-öø-ÿ]+(?![\w*$@])")
_NOT_A_WORD = re.compile(r"(.)\1\1|^[^aeiouyàèé]$")
_ADJACENT = re.compile(f"(?=([{SYLLABIC}]{{2}}))")
_APART = re.compile(rf"([{SYLLABIC}])\W{{1,3}}(?=([{SYLLABIC}]))")
_MIN_WORD_TEXTS = 3
_MIN_PAIR_COUNT = 3


def _plain(text: str) -> str:
    for find in (markup.entities, characters.fold, markup.links):
        text = apply(text, find(text))
    return words.fold_case(text)


def ranked_words(rows: Iterable[tuple[str, str]]) -> list[str]:
    texts: Counter[str] = Counter()
    weights: dict[str, float] = {}
    for text, lang in rows:
        if lang in _LANGUAGE_WEIGHTS:
            for word in set(_WORD.findall(text)):
                texts[word] += 1
                weights[word] = weights.get(word, 0) + _LANGUAGE_WEIGHTS[lang]
    kept = [
        word
        for word, count in texts.items()
        # Nearly any two or three letters turn up a few times.
        if count >= {2: 60, 3: 10}.get(len(word), _MIN_WORD_TEXTS)
        and len(word) <= words.LONGEST_WORD
        and not _NOT_A_WORD.search(word)
    ]
    return sorted(kept, key=lambda word: (-weights[word], word))


def bound_pairs(texts: Iterable[str]) -> list[str]:
    """Pairs that meet far more often than by chance, and are seldom written apart."""
    adjacent: Counter[str] = Counter()
    apart: Counter[str] = Counter()
    for text in texts:
        adjacent.update(_ADJACENT.findall(text))
        apart.update(map("".join, _APART.findall(text)))
    firsts: Counter[str] = Counter()
    seconds: Counter[str] = Counter()
    for pair, count in adjacent.items():
        firsts[pair[0]] += count
        seconds[pair[1]] += count
    total = adjacent.total()
    return sorted(
        pair
        for pair, count in adjacent.items()
        if count
        >= max(_MIN_PAIR_COUNT, 10 * apart[pair], 4 * firsts[pair[0]] * seconds[pair[1]] / total)
    )


def main(data: Path) -> None:
    table = pyarrow.parquet.read_table(data, columns=["text", "lang"])
    texts = [_plain(text) for text in table["text"].to_pylist()]
    ranked = ranked_words(zip(texts, table["lang"].to_pylist(), strict=True))
    for path, entries in ((words.WORDS_FILE, ranked), (words.PAIRS_FILE, bound_pairs(texts))):
        path.write_bytes(gzip.compress("\n".join(entries).encode(), mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
