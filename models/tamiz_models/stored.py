"""A model on disk: `config.json`, `vocabulary.model` and `weights.safetensors`. None holds code."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import safetensors.numpy
from numpy.typing import NDArray

from tamiz_models.config import Config
from tamiz_models.errors import ModelError
from tamiz_models.text.kinds import open_tokeniser
from tamiz_models.text.tokeniser import Tokeniser

SHIPPED = Path(__file__).with_name("weights")
CONFIG, VOCABULARY, WEIGHTS = "config.json", "vocabulary.model", "weights.safetensors"
SCALE = ".scale"
"""Ends the name of the row scales that go with an int8 matrix."""


@dataclass(frozen=True)
class Stored:
    """Read without torch, which takes seconds to import."""

    config: Config
    tokeniser: Tokeniser
    tensors: dict[str, NDArray[Any]]
    version: str
    """Changes whenever the weights or their calibration do."""


@contextmanager
def blaming(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, TypeError, RuntimeError, safetensors.SafetensorError) as error:
        raise ModelError(
            f"{folder} is not a usable model: {' '.join(str(error).split())}"
        ) from error


def read(folder: Path) -> Stored:
    with blaming(folder):
        config = msgspec.json.decode((folder / CONFIG).read_bytes(), type=Config)
        weights = (folder / WEIGHTS).read_bytes()
        digest = hashlib.sha256(weights)
        if config.calibration:
            digest.update(msgspec.json.encode(config.calibration))
        return Stored(
            config,
            open_tokeniser(config, (folder / VOCABULARY).read_bytes()),
            safetensors.numpy.load(weights),
            f"{config.network}-{digest.hexdigest()[:6]}",
        )
