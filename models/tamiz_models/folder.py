"""A model on disk: `config.json`, `vocabulary.model` and `weights.safetensors`. None holds code."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import msgspec
import safetensors.torch
import torch
from torch import Tensor, nn

from tamiz_models.config import Config
from tamiz_models.errors import ModelError
from tamiz_models.networks import NETWORKS
from tamiz_models.text.kinds import open_tokeniser
from tamiz_models.text.tokeniser import Tokeniser

SHIPPED = Path(__file__).with_name("weights")
_CONFIG, _VOCABULARY, _WEIGHTS = "config.json", "vocabulary.model", "weights.safetensors"
_SCALE = ".scale"
_SMALLEST_QUANTISED = 10_000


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
    """The model, and a version that changes whenever its weights or their calibration do."""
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
        model = Model.untrained(config, open_tokeniser(config, (folder / _VOCABULARY).read_bytes()))
        model.network.load_state_dict(state, assign=True)
    except (OSError, ValueError, TypeError, RuntimeError, safetensors.SafetensorError) as error:
        raise ModelError(
            f"{folder} is not a usable model: {' '.join(str(error).split())}"
        ) from error
    digest = hashlib.sha256(weights)
    if config.calibration:
        digest.update(msgspec.json.encode(config.calibration))
    return model, f"{config.network}-{digest.hexdigest()[:6]}"
