"""What a stopped run needs to go on."""

import hashlib
import pickle
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import torch

from tamiz_models.config import Config
from tamiz_models.errors import ModelError
from tamiz_models.folder import Model
from tamiz_models.text.kinds import open_tokeniser
from tamiz_models.training.recipes import Recipe

NAME = "checkpoint.pt"


class Checkpoint(NamedTuple):
    model: Model
    optimiser: dict[str, Any]
    rows: int
    best: dict[str, Any]
    """The fields of `stopping.Best`."""


def _identity(recipe: Recipe) -> str:
    start = recipe.network, recipe.options, recipe.tokens, recipe.keep_end, recipe.terms
    return hashlib.sha256(repr((start, recipe.encoder, recipe.base)).encode()).hexdigest()


def save(checkpoint: Checkpoint, recipe: Recipe, out: Path) -> None:
    model, *progress = checkpoint
    parts = msgspec.json.encode(model.config), model.tokeniser.vocabulary
    partial = (out / NAME).with_suffix(".partial")
    with partial.open("wb") as file:
        torch.save((_identity(recipe), *parts, model.network.state_dict(), progress), file)
    partial.replace(out / NAME)


def load(recipe: Recipe, out: Path) -> Checkpoint | None:
    path = out / NAME
    if not path.exists():
        return None
    try:
        identity, encoded, vocabulary, state, progress = torch.load(
            path, map_location="cpu", weights_only=True
        )
    except (pickle.UnpicklingError, RuntimeError, EOFError, ValueError, TypeError) as error:
        raise ModelError(f"{path} is damaged: delete it") from error
    if identity != _identity(recipe):
        raise ModelError(f"{path} is of another network: delete it, or choose another folder")
    config = msgspec.json.decode(encoded, type=Config)
    model = Model.untrained(config, open_tokeniser(config, vocabulary))
    model.network.load_state_dict(state)
    return Checkpoint(model, *progress)
