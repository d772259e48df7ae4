"""Tokens that are whole characters, words, pinyin syllables or Korean morphemes."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import msgspec
import regex

from tamiz_models.text.edits import Span
from tamiz_models.text.tokeniser import END, STOPS, UNKNOWN
from tamiz_models.text.words import fold_case

Unit = tuple[str, int, int]
"""Its spelling, and where it starts and ends."""
_RUN = regex.compile(r"(?V1)(\p{Han}+)|(\p{Hangul}+)|[\w--\p{Han}--\p{Hangul}]+|\S")


@cache
def _jieba() -> Any:
    import jieba

    jieba.setLogLevel(logging.WARNING)
    # Its own start-up would unmarshal a cache from the shared temporary folder.
    cutter = jieba.Tokenizer()
    cutter.FREQ, cutter.total = cutter.gen_pfdict(cutter.get_dict_file())
    cutter.initialized = True
    return cutter


@cache
def _kiwi() -> Any:
    import kiwipiepy

    return kiwipiepy.Kiwi(num_workers=1, load_multi_dict=False)


def _characters(text: str) -> Iterator[Unit]:
    return ((letter, at, at + 1) for at, letter in enumerate(text) if not letter.isspace())


def _words(text: str) -> Iterator[Unit]:
    for run in _RUN.finditer(text):
        parts = _jieba().tokenize(run[0]) if run[1] else [(run[0], 0, len(run[0]))]
        yield from ((word, run.start() + start, run.start() + end) for word, start, end in parts)


def _pinyin(text: str) -> Iterator[Unit]:
    """Without tones, so that a homophone put in for a rude character reads the same."""
    from pypinyin import lazy_pinyin

    for run in _RUN.finditer(text):
        if run[1]:
            syllables = lazy_pinyin(run[0], errors=list)  # type: ignore[arg-type]
            yield from ((sound, at, at + 1) for at, sound in enumerate(syllables, run.start()))
        else:
            yield run[0], *run.span()


def _morphemes(text: str) -> Iterator[Unit]:
    return ((token.form, token.start, token.end) for token in _kiwi().tokenize(text))


_SPLITTERS: dict[str, Callable[[str], Iterator[Unit]]] = {
    "characters": _characters,
    "words": _words,
    "pinyin": _pinyin,
    "morphemes": _morphemes,
}


def split(kind: str, text: str) -> Iterator[Unit]:
    return _SPLITTERS[kind](fold_case(text))


class Units:
    def __init__(self, kind: str, vocabulary: bytes) -> None:
        """`vocabulary` is a JSON list of the known units."""
        self.vocabulary = vocabulary
        self._kind = kind
        known = msgspec.json.decode(vocabulary, type=list[str])
        self._ids = {unit: token for token, unit in enumerate(known, END + 1)}
        self.stops = frozenset(token for unit, token in self._ids.items() if unit.endswith(STOPS))
        self.encode(["中"])  # a missing extra shows at start-up, not at the first Chinese message

    def __len__(self) -> int:
        return len(self._ids) + END + 1

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        return [
            [self._ids.get(unit, UNKNOWN) for unit, _, _ in split(self._kind, text)]
            for text in texts
        ]

    def offsets(self, text: str) -> list[Span]:
        return [(start, end) for _, start, end in split(self._kind, text)]
