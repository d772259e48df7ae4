"""How the lexicon reaches a network that reads only ids: a marker token follows each match."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from tamiz_models.text.edits import Span
from tamiz_models.text.lexicon import Lexicon
from tamiz_models.text.tokeniser import Tokeniser


class Marked:
    """The marker is the vocabulary's last id."""

    def __init__(self, plain: Tokeniser, terms: Iterable[str]) -> None:
        self.vocabulary, self.stops = plain.vocabulary, plain.stops
        self._plain = plain
        self._lexicon = Lexicon((), terms, ())

    def __len__(self) -> int:
        return len(self._plain) + 1

    def _markers(self, text: str) -> list[tuple[int, int]]:
        """Each one's place among the tokens and in the text, last first."""
        ends = sorted({end for _, end in self._lexicon.find(text).suspect}, reverse=True)
        starts = [start for start, _ in self._plain.offsets(text)] if ends else []
        return [(bisect_left(starts, end), end) for end in ends]

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        encoded = self._plain.encode(texts)
        for text, ids in zip(texts, encoded, strict=True):
            for place, _ in self._markers(text):
                ids.insert(place, len(self._plain))
        return encoded

    def offsets(self, text: str) -> list[Span]:
        offsets = self._plain.offsets(text)
        for place, end in self._markers(text):
            offsets.insert(place, (end, end))
        return offsets
