"""What training minimises. Unknown labels, which are NaN, add nothing."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from tamiz_models.heads import ABUSE_COLUMNS, ABUSE_HEADS, SENTIMENT_COLUMNS
from tamiz_models.training.batches import Batch

_HEAD_WEIGHTS = {"abusive": 2.0, "hate": 1.0, "threat": 1.0}
_OTHER_HEADS_WEIGHT = 0.4
_SPAN_WEIGHT = 2.0
_PEAK_WEIGHT = 0.2
_ANCHOR_WEIGHT = 0.15


def weight_of(head: str) -> float:
    return _HEAD_WEIGHTS.get(head, _OTHER_HEADS_WEIGHT)


def _binary(logits: Tensor, targets: Tensor) -> Tensor:
    return (
        binary_cross_entropy_with_logits(logits, targets.nan_to_num(), reduction="none")
        * ~targets.isnan()
    )


def _drift(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy hardly sees a logit slide from -5 to -6, but the same slide at 0 matters."""
    distance = smooth_l1_loss(logits, targets.nan_to_num().logit(1e-6), reduction="none")
    return (distance * ~targets.isnan()).sum(dim=1)


def loss(logits: Tensor, salience: Tensor, batch: Batch, anchored: list[int]) -> Tensor:
    """`anchored` are the yes-or-no columns that fine-tuning should leave where they were."""
    logits, salience = logits.float(), salience.float()
    weights = logits.new_tensor([weight_of(head) for head in ABUSE_HEADS])
    abuse = _binary(logits[:, ABUSE_COLUMNS], batch.targets[:, ABUSE_COLUMNS]) @ weights
    moods = batch.targets[:, SENTIMENT_COLUMNS].nan_to_num()
    sentiment = -(logits[:, SENTIMENT_COLUMNS].log_softmax(dim=1) * moods).sum(dim=1)
    spans = _binary(salience, batch.marks).sum(dim=1) / (~batch.marks.isnan()).sum(dim=1).clamp(
        min=1
    )
    # Few rows have spans, but an abusive text has some abusive token and a harmless one has none.
    peak = _binary(salience.masked_fill(~batch.mask, -torch.inf).amax(dim=1), batch.abuse)
    drift = _ANCHOR_WEIGHT * _drift(logits[:, anchored], batch.targets[:, anchored])
    return (abuse + sentiment + _SPAN_WEIGHT * spans + _PEAK_WEIGHT * peak + drift).mean()
