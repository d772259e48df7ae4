"""A torch network to and from a model's folder."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import safetensors.torch
import torch
from torch import Tensor, nn

from tamiz_models import stored
from tamiz_models.config import Config
from tamiz_models.networks import NETWORKS
from tamiz_models.stored import CONFIG, SCALE, VOCABULARY, WEIGHTS, Stored
from tamiz_models.text.tokeniser import Tokeniser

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
    kept = {}
    for name, tensor in state.items():
        values = tensor.detach().float().cpu().contiguous()
        if values.dim() == 2 and values.numel() >= _SMALLEST_QUANTISED:
            scale = (values.abs().amax(dim=1, keepdim=True) / 127).clamp(min=1e-7).half()
            kept[name + SCALE] = scale
            values = (values / scale).round().clamp(-127, 127).to(torch.int8)
        kept[name] = values
    return kept


def save(model: Model, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / CONFIG).write_bytes(msgspec.json.format(msgspec.json.encode(model.config)) + b"\n")
    (folder / VOCABULARY).write_bytes(model.tokeniser.vocabulary)
    (folder / WEIGHTS).write_bytes(safetensors.torch.save(_quantised(model.network.state_dict())))


def rebuild(read: Stored) -> Model:
    if read.config.network not in NETWORKS:
        raise ValueError(f"unknown network {read.config.network!r}")
    tensors = {name: torch.from_numpy(each) for name, each in read.tensors.items()}
    state = {
        name: tensor.float().mul_(tensors.get(name + SCALE, 1))
        for name, tensor in tensors.items()
        if not name.endswith(SCALE)
    }
    model = Model.untrained(read.config, read.tokeniser)
    model.network.load_state_dict(state, assign=True)
    return model


def load(folder: Path) -> tuple[Model, str]:
    """The model and its version."""
    read = stored.read(folder)
    with stored.blaming(folder):
        return rebuild(read), read.version
