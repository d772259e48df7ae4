"""One resumable training loop for every network."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec
import torch
from torch import nn

from tamiz_models import folder
from tamiz_models.errors import ModelError
from tamiz_models.folder import Config, Model
from tamiz_models.inference.devices import has_bfloat16
from tamiz_models.text.tokeniser import Tokeniser
from tamiz_models.training import pretrained
from tamiz_models.training.batches import Batch, Batches
from tamiz_models.training.examples import Examples
from tamiz_models.training.loss import loss

CHECKPOINT = "checkpoint.pt"
LEARNING_RATES = {"cnn": 3e-3, "transformer": 2e-4}
_SECONDS_BETWEEN_CHECKPOINTS = 60
_WARM_UP = 0.05
_SLOWEST_HEAD_RATE = 1e-3


@dataclass(frozen=True)
class Recipe:
    config: Config
    rows: int
    """How many rows the run sees in all, repeats included."""
    batch_size: int = 192
    learning_rate: float | None = None
    encoder: str = pretrained.ENCODER
    seed: int = 0


def _optimiser(network: nn.Module, rate: float) -> torch.optim.Optimizer:
    groups = [
        {
            "params": [parameter],
            "peak": max(rate, _SLOWEST_HEAD_RATE) if "head." in name else rate,
            "weight_decay": 0.01 if parameter.dim() > 1 else 0.0,
        }
        for name, parameter in network.named_parameters()
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)


def train(
    examples: Examples,
    recipe: Recipe,
    out: Path,
    device: torch.device,
    report: Callable[[int, float], None] = lambda rows, loss: None,
) -> None:
    """Write a model to `out`, going on from the checkpoint that a stopped run left there.

    `report` gets the rows seen so far and the last loss after each step. The examples may differ
    from the stopped run's; its vocabulary stays.
    """
    if not examples.weights.sum() > 0:
        raise ModelError("no row is left to train on")
    torch.manual_seed(recipe.seed)
    out.mkdir(parents=True, exist_ok=True)
    checkpoint = out / CHECKPOINT
    config = msgspec.json.encode(recipe.config)
    saved = (
        torch.load(checkpoint, map_location="cpu", weights_only=True)
        if checkpoint.exists()
        else None
    )
    if saved is None:
        model = pretrained.start(recipe.config, examples, recipe.encoder)
    elif saved["config"] == config:
        model = Model.untrained(recipe.config, Tokeniser(saved["vocabulary"]))
        model.network.load_state_dict(saved["network"])
    else:
        raise ModelError(f"{checkpoint} is of another network: delete it, or choose another folder")
    network = model.network.to(device).train()
    optimiser = _optimiser(network, recipe.learning_rate or LEARNING_RATES[recipe.config.network])
    if saved is not None:
        optimiser.load_state_dict(saved["optimiser"])

    first = saved["rows"] // recipe.batch_size if saved else 0
    last = math.ceil(recipe.rows / recipe.batch_size)
    batches = Batches(
        examples, model.tokeniser, recipe.config.window, recipe.batch_size, recipe.seed
    )
    saved_at = time.monotonic()
    for step, on_host in enumerate(batches.between(first, last), first):
        pace = min((step + 1) / (_WARM_UP * last), (last - step) / ((1 - _WARM_UP) * last), 1)
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * pace
        batch = Batch(*(tensor.to(device) for tensor in on_host))
        torch.manual_seed(recipe.seed + step)  # dropout, too, is the same after a resume
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device)):
            logits, salience = network(batch.ids, batch.mask)
        error = loss(logits, salience, batch)
        optimiser.zero_grad()
        error.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True)
        optimiser.step()

        rows = (step + 1) * recipe.batch_size
        if time.monotonic() - saved_at >= _SECONDS_BETWEEN_CHECKPOINTS:
            state = {
                "network": network.state_dict(),
                "optimiser": optimiser.state_dict(),
                "rows": rows,
            }
            partial = checkpoint.with_suffix(".partial")
            torch.save(
                {**state, "config": config, "vocabulary": model.tokeniser.vocabulary}, partial
            )
            partial.replace(checkpoint)
            saved_at = time.monotonic()
        report(rows, error.item())
    folder.save(model, out)
    checkpoint.unlink(missing_ok=True)
