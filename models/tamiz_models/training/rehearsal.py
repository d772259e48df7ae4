"""Fine-tuning without forgetting: where the data is silent, the model's old answers stand in."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

import numpy as np
import torch

from tamiz_models.folder import Model
from tamiz_models.heads import ABUSIVE, THREAT
from tamiz_models.inference.outputs import probabilities_of
from tamiz_models.training import reading, splits
from tamiz_models.training.examples import Examples, unlabelled

REHEARSED_SHARE = 0.25
_ENOUGH_TO_REHEARSE = 2000
_DISMISSED_THREAT = 0.05


def rehearsed(
    examples: Examples, ordinary: Sequence[str], base: Model, device: torch.device
) -> Examples:
    """The examples, with `base`'s probabilities for every unknown target.

    Decisions cover only what was flagged, and often one language. So `ordinary` texts and rows
    without any label are mixed in, at a fixed share, to hold the model's place on everything else.
    """
    blank = np.asarray(np.isnan(examples.targets).all(axis=1))
    taught = examples.where(~blank)
    spare = examples.where(blank).texts
    spare = Random(0).sample(spare, min(len(spare), max(len(taught), _ENOUGH_TO_REHEARSE)))
    extra = splits.without_copies(unlabelled([*ordinary, *spare]), taught)
    each = taught.draws.sum() * REHEARSED_SHARE / (1 - REHEARSED_SHARE) / max(1, len(extra))
    both = taught + replace(extra, weights=np.full(len(extra), each))
    before = probabilities_of(reading.raw_logits(base, reading.tokens_of(base, both.texts), device))
    # A threat flags by itself, so a dismissed text would otherwise stay flagged.
    dismissed = both.labels[:, ABUSIVE] < 0.5
    before[dismissed, THREAT] = before[dismissed, THREAT].clip(max=_DISMISSED_THREAT)
    return replace(both, targets=np.where(np.isnan(both.targets), before, both.targets))
