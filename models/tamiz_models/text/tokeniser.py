"""Normalised text to token ids: the contract, and the subwords that the shipped models read."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Protocol

import sentencepiece

from tamiz_models.text.edits import Span
from tamiz_models.text.words import fold_case

UNKNOWN, START, END = 0, 1, 2
_WORD_START = "▁"
STOPS = tuple(".!?。")


class Tokeniser(Protocol):
    """Ids up to `END` mean the same in every vocabulary."""

    @property
    def vocabulary(self) -> bytes:
        """What a model's folder keeps."""

    @property
    def stops(self) -> frozenset[int]:
        """The tokens that end a sentence."""

    def __len__(self) -> int: ...

    def encode(self, texts: Sequence[str]) -> list[list[int]]: ...

    def offsets(self, text: str) -> list[Span]:
        """Where each token of `encode` lies in the text, without the space before it."""


class Subwords:
    """Case is dropped here, so "iDiOt" and "IDIOT" are one word."""

    def __init__(self, vocabulary: bytes) -> None:
        """`vocabulary` is a SentencePiece model that does no normalising of its own."""
        self.vocabulary = vocabulary
        self._pieces = sentencepiece.SentencePieceProcessor(model_proto=vocabulary)

    def __len__(self) -> int:
        return len(self._pieces)

    @cached_property
    def stops(self) -> frozenset[int]:
        pieces = self._pieces.id_to_piece(list(range(len(self))))
        return frozenset(token for token, piece in enumerate(pieces) if piece.endswith(STOPS))

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        ids: list[list[int]] = self._pieces.encode(
            [fold_case(text) for text in texts], num_threads=1
        )
        return ids

    def offsets(self, text: str) -> list[Span]:
        pieces: list[str] = self._pieces.encode(fold_case(text), out_type=str)
        ends = accumulate(map(len, pieces), initial=-1)  # the first piece has a space of its own
        return [
            (start + piece.startswith(_WORD_START), start + len(piece))
            for start, piece in zip(ends, pieces, strict=False)
        ]
