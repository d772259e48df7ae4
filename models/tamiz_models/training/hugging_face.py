"""The starting point of the `encoder` network: a Hugging Face model, by name or from a folder."""

import msgspec

from tamiz_models.config import Config
from tamiz_models.folder import Model
from tamiz_models.networks.encoder import Encoder
from tamiz_models.text.encoder_tokens import EncoderTokens


def start(config: Config, name: str) -> Model:
    import transformers

    transformers.logging.set_verbosity_error()  # it would list the heads that are left behind
    transformers.logging.disable_progress_bar()
    source = transformers.AutoModel.from_pretrained(name, trust_remote_code=False)
    tokens = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    marks = tokens("")["input_ids"]
    if len(marks) != 2 or not hasattr(tokens, "backend_tokenizer"):
        raise ValueError("it needs a tokenizer.json that puts one mark at each end of a text")
    # RoBERTa and its kin keep two positions for themselves.
    positions = getattr(source.config, "max_position_embeddings", config.window + 2) - 2
    config = msgspec.structs.replace(
        config,
        options=config.options | {"architecture": source.config.to_diff_dict(), "marks": marks},
        window=min(config.window, positions),
    )
    model = Model.untrained(config, EncoderTokens(tokens.backend_tokenizer.to_str().encode()))
    assert isinstance(model.network, Encoder)
    model.network.body.load_state_dict(source.state_dict())
    return model
