"""A vocabulary that suits the data, with embeddings from a pretrained SentencePiece model's."""

from collections import Counter
from collections.abc import Iterable, Sequence

import emoji
import msgspec
import numpy as np
import torch
from sentencepiece import sentencepiece_model_pb2 as proto
from torch import Tensor

from tamiz_models.text import units
from tamiz_models.text.east_asian import TYPED
from tamiz_models.text.normaliser import normalise
from tamiz_models.text.tokeniser import END, UNKNOWN, Subwords
from tamiz_models.text.words import fold_case
from tamiz_models.training.examples import Examples

_COMMON_PIECES = 120_000
_EMOJI_SCORE = -12.0


def _tokeniser(pieces: Iterable[tuple[str, float]]) -> Subwords:
    model = proto.ModelProto()
    model.trainer_spec.model_type = proto.TrainerSpec.UNIGRAM
    model.normalizer_spec.name = "identity"
    model.normalizer_spec.remove_extra_whitespaces = False
    kind = proto.ModelProto.SentencePiece
    for name, special in (("<unk>", kind.UNKNOWN), ("<s>", kind.CONTROL), ("</s>", kind.CONTROL)):
        model.pieces.add(piece=name, type=special)
    for piece, score in pieces:
        model.pieces.add(piece=piece, score=score)
    return Subwords(model.SerializeToString())


def _usage(tokeniser: Subwords, texts: Sequence[str], weights: Sequence[float]) -> list[float]:
    usage = [0.0] * len(tokeniser)
    for text, weight in zip(texts, weights, strict=True):
        for token in tokeniser.encode([normalise(text)])[0]:
            usage[token] += weight
    return usage[END + 1 :]


def prune(
    vocabulary: bytes, embeddings: Tensor, examples: Examples, size: int
) -> tuple[bytes, Tensor]:
    """At most `size` pieces and their rows of `embeddings`, which is in the vocabulary's order.

    Single characters stay, so that a rare word splits and does not vanish. Each emoji becomes a
    piece that starts from the embedding of its name, so 🤡 begins near "clown".
    """
    source = proto.ModelProto.FromString(vocabulary)
    typed = str.maketrans(TYPED)
    rows: dict[str, int] = {}
    for row, entry in list(enumerate(source.pieces))[END + 1 :]:
        rows.setdefault(entry.piece.translate(typed), row)
    pieces = list(rows)
    whole = _tokeniser((piece, source.pieces[rows[piece]].score) for piece in pieces)
    by_token = embeddings[[*range(END + 1), *rows.values()]]

    names = {
        symbol: data["en"].strip(":").replace("_", " ")
        for symbol, data in emoji.EMOJI_DATA.items()
        if len(symbol) == 1 or (len(symbol) == 2 and "🇦" <= symbol[0] <= "🇿")
    }
    usage = _usage(whole, examples.texts, examples.draws.tolist())

    def worth(place: int) -> float:
        piece = pieces[place]
        if piece in names or (piece[0] == "▁" and piece[1:] in names):
            return -1
        if len(piece) > 1:
            return usage[place]
        common = place < _COMMON_PIECES and fold_case(normalise(piece)) == piece
        return np.inf if usage[place] or common else 0

    worths = [worth(place) for place in range(len(pieces))]
    best = sorted(range(len(pieces)), key=lambda place: -worths[place])[
        : size - len(names) - END - 1
    ]
    kept = [pieces[place] for place in sorted(best) if worths[place] > 0]

    vectors = [embeddings[row] for row in (*range(END + 1), *(rows[piece] for piece in kept))]
    for symbol, tokens in zip(names, whole.encode(list(names.values())), strict=True):
        meaning = by_token[tokens].mean(dim=0)
        vectors.append((meaning + embeddings[rows[symbol]]) / 2 if symbol in rows else meaning)
    scored = [(piece, source.pieces[rows[piece]].score) for piece in kept]
    pruned = _tokeniser([*scored, *((symbol, _EMOJI_SCORE) for symbol in names)])
    return pruned.vocabulary, torch.stack(vectors)


def count_units(
    kind: str, vocabulary: bytes, embeddings: Tensor, examples: Examples, size: int
) -> tuple[bytes, Tensor]:
    """The commonest units, each starting from the mean embedding of the pieces that spell it.

    One that occurs once is left out, so that the unknown token gets trained too.
    """
    counts = Counter(
        unit for text in examples.texts for unit, _, _ in units.split(kind, normalise(text))
    )
    known = [unit for unit, count in counts.most_common(size - END - 1) if count > 1]
    pieces = Subwords(vocabulary)
    vectors = list(embeddings[: END + 1])
    for unit, tokens in zip(known, pieces.encode(known), strict=True):
        places = zip(tokens, pieces.offsets(unit), strict=True)
        spelt = [token for token, (start, end) in places if start < end]
        vectors.append(embeddings[spelt or [UNKNOWN]].mean(dim=0))
    return msgspec.json.encode(known), torch.stack(vectors)
