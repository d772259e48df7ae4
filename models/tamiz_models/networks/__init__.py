"""The architectures, one a file.

A network is a `torch.nn.Module` built from the vocabulary's size and keyword options. It is
called with token ids and a mask of the real tokens, both `[texts, tokens]`, and returns

- logits, `[texts, len(HEADS)]`;
- salience, `[texts, tokens]`: the log-odds that a token is part of the abuse.

Padding must not change either. Its word embeddings are the attribute `embedding`.
"""

from collections.abc import Callable

from torch import nn

from tamiz_models.networks.gated_cnn import GatedCNN
from tamiz_models.networks.transformer import Transformer

NETWORKS: dict[str, Callable[..., nn.Module]] = {"cnn": GatedCNN, "transformer": Transformer}
