"""A Hugging Face encoder's own tokens, from its `tokenizer.json`, which is data and no code."""

from collections.abc import Sequence
from functools import cached_property

from tamiz_models.text.edits import Span
from tamiz_models.text.tokeniser import END, STOPS

SHIFT = END + 1
"""Added to the encoder's ids, to keep them clear of those that every vocabulary shares."""


class EncoderTokens:
    def __init__(self, vocabulary: bytes) -> None:
        import tokenizers

        self.vocabulary = vocabulary
        self._tokens = tokenizers.Tokenizer.from_buffer(vocabulary)
        self._tokens.no_truncation()
        self._tokens.no_padding()
        self._tokens.encode_special_tokens = True  # "[SEP]" in a message is only text

    def __len__(self) -> int:
        return int(self._tokens.get_vocab_size()) + SHIFT

    @cached_property
    def stops(self) -> frozenset[int]:
        pieces = self._tokens.get_vocab().items()
        return frozenset(token + SHIFT for piece, token in pieces if piece.endswith(STOPS))

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        encodings = (self._tokens.encode(text, add_special_tokens=False) for text in texts)
        return [[token + SHIFT for token in encoding.ids] for encoding in encodings]

    def offsets(self, text: str) -> list[Span]:
        return [
            (start + text[start:end].startswith(" "), end)
            for start, end in self._tokens.encode(text, add_special_tokens=False).offsets
        ]
