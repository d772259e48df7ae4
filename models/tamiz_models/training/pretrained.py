"""A network's starting point: the vocabulary and weights of a multilingual MiniLM."""

import re
from pathlib import Path

import huggingface_hub
import safetensors.torch
import torch
from torch import Tensor

from tamiz_models.config import Config
from tamiz_models.errors import ModelError
from tamiz_models.folder import Model
from tamiz_models.inference.batching import MARKS
from tamiz_models.networks.transformer import Transformer
from tamiz_models.text.kinds import open_tokeniser
from tamiz_models.text.tokeniser import END
from tamiz_models.training import hugging_face, reading, vocabulary
from tamiz_models.training.examples import Examples

VOCABULARY_SIZE = 48_000
_FILES = ("sentencepiece.bpe.model", "model.safetensors")
_FAILURES = OSError, ValueError, TypeError, LookupError, RuntimeError, safetensors.SafetensorError
_LAYER_PARTS = {
    "query_key_value": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "attended": ("attention.output.dense",),
    "attention_norm": ("attention.output.LayerNorm",),
    "expand": ("intermediate.dense",),
    "contract": ("output.dense",),
    "output_norm": ("output.LayerNorm",),
}


def _files(encoder: str) -> list[Path]:
    if Path(encoder).is_dir():
        return [Path(encoder, name) for name in _FILES]
    return [Path(huggingface_hub.hf_hub_download(encoder, name)) for name in _FILES]


def _reduced(embeddings: Tensor, dimensions: int) -> Tensor:
    """The leading principal components, scaled to suit freshly initialised layers."""
    centred = embeddings - embeddings.mean(dim=0)
    reduced: Tensor = centred @ torch.linalg.eigh(centred.T @ centred)[1][:, -dimensions:]
    return reduced / reduced.std() * 0.4


def _first_layers(network: Transformer, bert: dict[str, Tensor]) -> dict[str, Tensor]:
    positions = bert["embeddings.position_embeddings.weight"][: network.position.num_embeddings]
    state = {"position.weight": positions + bert["embeddings.token_type_embeddings.weight"][0]}
    for name in network.state_dict():
        if match := re.fullmatch(r"layers\.(\d+)\.(\w+)\.(\w+)", name):
            parts = _LAYER_PARTS[match[2]]
            state[name] = torch.cat(
                [bert[f"encoder.layer.{match[1]}.{part}.{match[3]}"] for part in parts]
            )
        elif name.startswith("input_norm."):
            state[name] = bert[name.replace("input_norm", "embeddings.LayerNorm")]
    return state


def _from_minilm(config: Config, examples: Examples, encoder: str) -> Model:
    pieces, weights = _files(encoder)
    source, bert = pieces.read_bytes(), safetensors.torch.load_file(weights)
    words = bert["embeddings.word_embeddings.weight"]
    # XLM-R's table starts <s>, <pad>, </s>, <unk>; SentencePiece's starts <unk>, <s>, </s>.
    words = torch.cat([words[[3, 0, 2]], words[4:]])
    if config.tokens == "subwords":
        known, words = vocabulary.prune(source, words, examples, VOCABULARY_SIZE)
    else:
        known, words = vocabulary.count_units(
            config.tokens, source, words, examples, VOCABULARY_SIZE
        )
    model = Model.untrained(config, open_tokeniser(config, known))
    state = _first_layers(model.network, bert) if isinstance(model.network, Transformer) else {}
    size, dimensions = model.network.get_parameter("embedding.weight").shape
    if dimensions > words.shape[1]:
        raise ValueError(f"it has only {words.shape[1]} dimensions")
    if dimensions < words.shape[1] or not state:
        words = _reduced(words, dimensions)
    # The lexicon's marker has no meaning yet.
    state["embedding.weight"] = torch.cat([words, torch.zeros(size - len(words), dimensions)])
    model.network.load_state_dict(state, strict=False)
    return model


def start(config: Config, examples: Examples, encoder: str) -> Model:
    try:
        if config.network == "encoder":
            model = hugging_face.start(config, encoder)
        else:
            model = _from_minilm(config, examples, encoder)
        # Options that do not fit together show only once a full window is read.
        reading.raw_logits(model, [[END] * (model.config.window - MARKS)], torch.device("cpu"))
    except _FAILURES as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise ModelError(f"cannot start {config.network} from {encoder}: {cause[:300]}") from error
    return model
