"""From a model's configuration and vocabulary to its tokeniser."""

from tamiz_models.config import Config
from tamiz_models.text.encoder_tokens import EncoderTokens
from tamiz_models.text.marked import Marked
from tamiz_models.text.tokeniser import Subwords, Tokeniser
from tamiz_models.text.units import Units


def open_tokeniser(config: Config, vocabulary: bytes) -> Tokeniser:
    tokeniser: Tokeniser
    if config.tokens == "subwords":
        tokeniser = Subwords(vocabulary)
    elif config.tokens == "encoder":
        tokeniser = EncoderTokens(vocabulary)
    else:
        tokeniser = Units(config.tokens, vocabulary)
    return Marked(tokeniser, config.terms) if config.terms else tokeniser
