"""A model on disk: `config.json`, `vocabulary.model` and `weights.safetensors`. None holds code."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec
import safetensors.torch
import torch
from torch import Tensor, nn

from tamiz_models.errors import ModelError
from tamiz_models.networks import NETWORKS
from tamiz_models.text.tokeniser import Tokeniser

SHIPPED = Path(__file__).with_name("weights")
_CONFIG, _VOCABULARY, _WEIGHTS = "config.json", "vocabulary.model", "weights.safetensors"
_SCALE = ".scale"
_SMALLEST_QUANTISED = 10_000


class Config(msgspec.Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    network: str
    options: dict[str, Any] = {}
    window: int = 128
    """The most tokens that the network reads at once, with the start and end marks."""


@dataclass(frozen=True)
class Model:
    config: Config
    tokeniser: Tokeniser
    network: nn.Module

    @classmethod
    def untrained(cls, config: Config, tokeniser: Tokeniser) -> "Model":
        return cls(config, tokeniser, NETWORKS[config.network](len(tokeniser), **config.options))


def _quantised(state: dict[str, Tensor]) -> dict[str, Tensor]:
    """Large matrices as int8, with a scale for each row."""
    stored = {}
    for name, tensor in state.items():
        values = tensor.detach().float().cpu().contiguous()
        if values.dim() == 2 and values.numel() >= _SMALLEST_QUANTISED:
            scale = (values.abs().amax(dim=1, keepdim=True) / 127).clamp(min=1e-7).half()
            stored[name + _SCALE] = scale
            values = (values / scale).round().clamp(-127, 127).to(torch.int8)
        stored[name] = values
    return stored


def save(model: Model, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _CONFIG).write_bytes(msgspec.json.format(msgspec.json.encode(model.config)) + b"\n")
    (folder / _VOCABULARY).write_bytes(model.tokeniser.vocabulary)
    (folder / _WEIGHTS).write_bytes(safetensors.torch.save(_quantised(model.network.state_dict())))


def load(folder: Path) -> tuple[Model, str]:
    """The model, and a version that changes whenever its weights do."""
    try:
        config = msgspec.json.decode((folder / _CONFIG).read_bytes(), type=Config)
        if config.network not in NETWORKS:
            raise ValueError(f"unknown network {config.network!r}")
        weights = (folder / _WEIGHTS).read_bytes()
        stored = safetensors.torch.load(weights)
        state = {
            name: tensor.float().mul_(stored.get(name + _SCALE, 1))
            for name, tensor in stored.items()
            if not name.endswith(_SCALE)
        }
        model = Model.untrained(config, Tokeniser((folder / _VOCABULARY).read_bytes()))
        model.network.load_state_dict(state, assign=True)
    except (OSError, ValueError, TypeError, RuntimeError, safetensors.SafetensorError) as error:
        raise ModelError(
            f"{folder} is not a usable model: {' '.join(str(error).split())}"
        ) from error
    return model, f"{config.network}-{hashlib.sha256(weights).hexdigest()[:6]}"
