"""What a run is told, and what each network does unless told otherwise."""

import inspect
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from tamiz_models.config import Config, TokenKind
from tamiz_models.errors import ModelError
from tamiz_models.networks import NETWORKS

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_FEWEST_STEPS = 150
_LARGE_SET = 100_000
_SET_FOR_THE_USER = ("vocabulary", "lexicon", "architecture", "marks")


class _Habits(NamedTuple):
    rate: float
    passes: int
    batch_size: int = 32
    tokens: TokenKind = "subwords"
    keep_end: bool = False


_HABITS = {
    "transformer": _Habits(2e-4, 3),
    "cnn": _Habits(3e-3, 3, 64),
    "textcnn": _Habits(2e-3, 3, 64, "characters", keep_end=True),
    "rar": _Habits(3e-3, 5),
    "bilstm": _Habits(3e-3, 5),
    "ngram-cnn": _Habits(3e-3, 5),
    "cnn-lstm": _Habits(3e-3, 5),
    "encoder": _Habits(3e-5, 3, tokens="encoder"),
}
_FINE_TUNING_PACE = 0.5


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """None stands for the network's own choice."""

    network: str = "transformer"
    options: dict[str, Any] = field(default_factory=dict)
    tokens: TokenKind | None = None
    keep_end: bool | None = None
    terms: tuple[str, ...] = ()
    encoder: str = ENCODER
    base: Path | None = None
    """A model to fine-tune, which then settles everything above."""
    ordinary: tuple[str, ...] = ()
    """Unlabelled texts on which a fine-tuned model keeps its old answers."""
    passes: float | None = None
    rows: int | None = None
    """How many rows the run sees at most, repeats included. It wins over `passes`."""
    batch_size: int | None = None
    learning_rate: float | None = None
    oversample: bool = True
    augment: bool = True
    patience: int = 3
    """How many checks without a gain end the run; 0 never does."""
    seed: int = 0


class Schedule(NamedTuple):
    steps: int
    batch_size: int
    rate: float


def _checked_options(recipe: Recipe) -> dict[str, Any]:
    parameters = inspect.signature(NETWORKS[recipe.network]).parameters
    known = [name for name in parameters if name not in _SET_FOR_THE_USER]
    for name, value in recipe.options.items():
        if name not in known:
            raise ModelError(f"{recipe.network} has no option {name}: it has {', '.join(known)}")
        try:
            msgspec.convert(value, parameters[name].annotation)
        except msgspec.ValidationError as error:
            raise ModelError(f"the option {name} is wrong: {error}") from error
    if recipe.terms and "lexicon" not in parameters:
        raise ModelError("the lexicon feature is for rar, bilstm, ngram-cnn and cnn-lstm")
    return recipe.options | ({"lexicon": True} if recipe.terms else {})


def config_of(recipe: Recipe) -> Config:
    """For a new network."""
    if recipe.network not in NETWORKS:
        raise ModelError(f"unknown network {recipe.network!r}: use {', '.join(NETWORKS)}")
    habits = _HABITS[recipe.network]
    tokens = recipe.tokens or habits.tokens
    pretrained = recipe.network in ("transformer", "encoder")
    if tokens != habits.tokens and (pretrained or tokens == "encoder"):
        raise ModelError(f"{recipe.network} cannot read {tokens} tokens")
    return Config(
        network=recipe.network,
        options=_checked_options(recipe),
        tokens=tokens,
        keep_end=habits.keep_end if recipe.keep_end is None else recipe.keep_end,
        terms=recipe.terms,
    )


def schedule_of(recipe: Recipe, network: str, examples: int) -> Schedule:
    habits = _HABITS[network]
    size = recipe.batch_size or (192 if examples >= _LARGE_SET else habits.batch_size)
    steps = math.ceil((recipe.rows or (recipe.passes or habits.passes) * examples) / size)
    if not (recipe.rows or recipe.passes):
        steps = max(steps, _FEWEST_STEPS)
    rate = recipe.learning_rate or habits.rate * (_FINE_TUNING_PACE if recipe.base else 1)
    return Schedule(steps, size, rate)
