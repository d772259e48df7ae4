"""One resumable training loop for every network."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from torch import nn

from tamiz_models import folder
from tamiz_models.errors import ModelError
from tamiz_models.folder import Model
from tamiz_models.heads import ABUSE_HEADS, HEADS
from tamiz_models.training import checkpoint, pretrained, reading, recipes, stopping
from tamiz_models.training.balance import oversampled
from tamiz_models.training.batches import Batch, Batches
from tamiz_models.training.calibration import calibrate
from tamiz_models.training.examples import Examples
from tamiz_models.training.loss import loss
from tamiz_models.training.recipes import Recipe
from tamiz_models.training.rehearsal import rehearsed

_SECONDS_BETWEEN_CHECKPOINTS = 60
_WARM_UP = 0.05
_SLOWEST_HEAD_RATE = 1e-3


class Progress(NamedTuple):
    rows: int
    total: int
    loss: float
    held_out_loss: float | None
    """After the steps that end in a check."""


class Outcome(NamedTuple):
    heads: tuple[str, ...]
    rows_seen: int
    rows_kept: int
    """How many rows the written weights had seen."""
    stopped_early: bool
    calibrated: list[str]


def _optimiser(network: nn.Module) -> torch.optim.Optimizer:
    groups = [
        {
            "params": [parameter],
            "head": "head." in name,
            "weight_decay": 0.01 if parameter.dim() > 1 else 0.0,
        }
        for name, parameter in network.named_parameters()
        if parameter.requires_grad
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)


def _step(
    network: nn.Module, optimiser: torch.optim.Optimizer, batch: Batch, anchored: list[int]
) -> float:
    with reading.mixed_precision(batch.ids.device):
        logits, salience = network.train()(batch.ids, batch.mask)
    error = loss(logits, salience, batch, anchored)
    if not error.isfinite():
        raise ModelError("training diverged: start again with a lower learning rate")
    optimiser.zero_grad()
    error.backward()  # type: ignore[no-untyped-call]
    nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True)
    optimiser.step()
    return error.item()


def _with_heads(model: Model, examples: Examples) -> tuple[Model, Examples]:
    """Both cut down to the heads that the data labels and the network can learn."""
    heads = tuple(head for head in examples.heads if head in getattr(model.network, "heads", HEADS))
    if not heads:
        raise ModelError("the data has no label that this network learns")
    targets = np.where([head in heads for head in HEADS], examples.targets, np.nan)
    return (
        replace(model, config=msgspec.structs.replace(model.config, heads=heads)),
        replace(examples, targets=targets),
    )


def train(
    examples: Examples,
    held: Examples,
    recipe: Recipe,
    out: Path,
    device: torch.device,
    report: Callable[[Progress], None] = lambda progress: None,
) -> Outcome:
    """Write a model to `out`, going on from the checkpoint that a stopped run left there.

    `held` picks the weights to keep and calibrates them. The examples may differ from the stopped
    run's; its vocabulary stays.
    """
    if not (count := int(np.count_nonzero(examples.draws))):
        raise ModelError("no row is left to train on")
    torch.manual_seed(recipe.seed)
    saved = checkpoint.load(recipe, out)
    unlabelled = [HEADS.index(head) for head in ABUSE_HEADS if head not in examples.heads]
    if recipe.oversample:
        examples = oversampled(examples)
    if recipe.base:
        model = folder.load(recipe.base)[0]
        examples = rehearsed(examples, recipe.ordinary, model, device)
    elif not saved:
        model = pretrained.start(recipes.config_of(recipe), examples, recipe.encoder)
    model, examples = _with_heads(saved.model if saved else model, examples)
    out.mkdir(parents=True, exist_ok=True)
    optimiser = _optimiser(model.network.to(device))
    if saved:
        optimiser.load_state_dict(saved.optimiser)

    last, size, rate = recipes.schedule_of(recipe, model.config.network, count)
    held = stopping.to_check(held)
    held_tokens = reading.tokens_of(model, held.texts)
    checks = stopping.checks(last, count / size) if len(held) >= stopping.FEWEST_HELD_OUT else ()
    best = stopping.Best(**saved.best) if saved else stopping.Best()
    rows = saved.rows if saved else 0
    batches = Batches(examples, model.tokeniser, model.config, size, recipe.seed, recipe.augment)
    save_at = time.monotonic() + _SECONDS_BETWEEN_CHECKPOINTS
    for step, on_host in enumerate(batches.between(rows // size, last), rows // size):
        pace = min((step + 1) / (_WARM_UP * last), (last - step) / ((1 - _WARM_UP) * last), 1)
        for group in optimiser.param_groups:
            # New heads must catch up with a pretrained body; trained ones need not.
            hurry = group["head"] and not recipe.base
            group["lr"] = pace * (max(rate, _SLOWEST_HEAD_RATE) if hurry else rate)
        torch.manual_seed(recipe.seed + step)  # dropout, too, is the same after a resume
        batch = Batch(*(each.to(device) for each in on_host))
        error = _step(model.network, optimiser, batch, unlabelled if recipe.base else [])
        rows, check = (step + 1) * size, None
        if step + 1 in checks:
            check = calibrate(reading.raw_logits(model, held_tokens, device), held)
            best = best.after(check, model, rows)
        stalled = 0 < recipe.patience <= best.checks_since
        if (now := time.monotonic()) >= save_at and not stalled:
            state = checkpoint.Checkpoint(model, optimiser.state_dict(), rows, vars(best))
            checkpoint.save(state, recipe, out)
            # A large encoder takes seconds to write, and so is written less often.
            save_at = now + _SECONDS_BETWEEN_CHECKPOINTS * max(1, time.monotonic() - now)
        report(Progress(rows, last * size, error, check.loss if check else None))
        if stalled:
            break
    folder.save(best.restored(model), out)
    (out / checkpoint.NAME).unlink(missing_ok=True)
    calibrated = [head for head, pair in best.calibration.items() if pair != (1, 0)]
    return Outcome(model.config.heads, rows, best.rows or rows, rows < last * size, calibrated)
