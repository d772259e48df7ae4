"""What De la Peña's (2019) classical models read: TF-IDF or sentence embeddings, and a lexicon."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from tamiz_models.baselines.classifiers import Features
from tamiz_models.errors import ModelError
from tamiz_models.networks.encoder import Encoder
from tamiz_models.text.lexicon import Lexicon
from tamiz_models.text.normaliser import normalise
from tamiz_models.training import pretrained, reading, recipes
from tamiz_models.training.examples import unlabelled

# Chinese has no spaces, so each character is a token; so is each emoji and punctuation mark.
_TOKEN = r"[^\W\u3400-\u9fff]+|\S"
_MOST_NGRAMS = 20_000


def tf_idf(texts: Sequence[str]) -> Features:
    vectoriser = TfidfVectorizer(
        token_pattern=_TOKEN,
        ngram_range=(1, 2),
        max_features=_MOST_NGRAMS,
        sublinear_tf=True,
        dtype=np.float32,
    )
    try:
        vectoriser.fit(map(normalise, texts))
    except ValueError as error:
        raise ModelError("the texts have no words to learn from") from error
    return lambda texts: vectoriser.transform(map(normalise, texts))


def sentence_embeddings(encoder: str, device: torch.device) -> Features:
    """The mean of a frozen encoder's last states, at unit length. Each text is read once."""
    config = recipes.config_of(recipes.Recipe(network="encoder"))
    model = pretrained.start(config, unlabelled([]), encoder)
    network = model.network.to(device).eval()
    assert isinstance(network, Encoder)
    known: dict[str, Any] = {}

    def embed(texts: Sequence[str]) -> Any:
        if new := [text for text in texts if text not in known]:
            tokens = reading.tokens_of(model, new)
            means = reading.rows_from(lambda ids, mask: network.read(ids, mask)[1], tokens, device)
            known.update(zip(new, means / np.linalg.norm(means, axis=1)[:, None], strict=True))
        return np.stack([known[text] for text in texts])

    return embed


def with_lexicon(features: Features, terms: Sequence[str]) -> Features:
    """One more column: the number of matches, on a log scale to sit beside the others."""
    lexicon = Lexicon((), terms, ())

    def both(texts: Sequence[str]) -> Any:
        counts = [[len(lexicon.find(normalise(text)).suspect)] for text in texts]
        parts = sparse.csr_matrix(features(texts)), np.log1p(counts, dtype=np.float32)
        return sparse.hstack(parts, format="csr")

    return both
