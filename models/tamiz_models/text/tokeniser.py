"""Normalised text to subword ids. Case is dropped here, so "iDiOt" and "IDIOT" are one word."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import sentencepiece

from tamiz_models.text.edits import Span
from tamiz_models.text.words import fold_case

UNKNOWN, START, END = 0, 1, 2
_WORD_START = "▁"
_STOPS = tuple(".!?。")


class Tokeniser:
    def __init__(self, vocabulary: bytes) -> None:
        """`vocabulary` is a SentencePiece model that does no normalising of its own."""
        self.vocabulary = vocabulary
        self._pieces = sentencepiece.SentencePieceProcessor(model_proto=vocabulary)

    def __len__(self) -> int:
        return len(self._pieces)

    @cached_property
    def stops(self) -> frozenset[int]:
        """The tokens that end a sentence."""
        pieces = self._pieces.id_to_piece(list(range(len(self))))
        return frozenset(token for token, piece in enumerate(pieces) if piece.endswith(_STOPS))

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        ids: list[list[int]] = self._pieces.encode(
            [fold_case(text) for text in texts], num_threads=1
        )
        return ids

    def offsets(self, text: str) -> list[Span]:
        """Where each token of `encode` lies in the text, without the space before it."""
        pieces: list[str] = self._pieces.encode(fold_case(text), out_type=str)
        ends = accumulate(map(len, pieces), initial=-1)  # the first piece has a space of its own
        return [
            (start + piece.startswith(_WORD_START), start + len(piece))
            for start, piece in zip(ends, pieces, strict=False)
        ]
