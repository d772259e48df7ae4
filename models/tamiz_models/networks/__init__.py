"""The architectures, one a file.

A network is a `torch.nn.Module` built from the vocabulary's size and keyword options. It is
called with token ids and a mask of the real tokens, both `[texts, tokens]`, and returns

- logits, `[texts, len(HEADS)]`;
- salience, `[texts, tokens]`: the log-odds that a token is part of the abuse.

Padding must not change either. Its word embeddings are the attribute `embedding`, unless it
brings its own. If it cannot learn every head, the attribute `heads` names those that it can.
"""

from collections.abc import Callable

from torch import nn

from tamiz_models.networks.bilstm import BiLSTM
from tamiz_models.networks.cnn_lstm import CNNLSTM
from tamiz_models.networks.encoder import Encoder
from tamiz_models.networks.gated_cnn import GatedCNN
from tamiz_models.networks.ngram_cnn import NgramCNN
from tamiz_models.networks.rar import ModelRAR
from tamiz_models.networks.text_cnn import TextCNN
from tamiz_models.networks.transformer import Transformer

NETWORKS: dict[str, Callable[..., nn.Module]] = {
    "transformer": Transformer,
    "cnn": GatedCNN,
    "textcnn": TextCNN,
    "rar": ModelRAR,
    "bilstm": BiLSTM,
    "ngram-cnn": NgramCNN,
    "cnn-lstm": CNNLSTM,
    "encoder": Encoder,
}
