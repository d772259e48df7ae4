"""What training minimises. Unknown labels, which are NaN, add nothing."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from tamiz_models.heads import ABUSE_COLUMNS, ABUSE_HEADS, SENTIMENT_COLUMNS
from tamiz_models.training.batches import Batch

_HEAD_WEIGHTS = {"abusive": 2.0, "hate": 1.0, "threat": 1.0}
_OTHER_HEADS_WEIGHT = 0.4
_SPAN_WEIGHT = 2.0
_PEAK_WEIGHT = 0.2


def weight_of(head: str) -> float:
    return _HEAD_WEIGHTS.get(head, _OTHER_HEADS_WEIGHT)


def _binary(logits: Tensor, targets: Tensor) -> Tensor:
    return (
        binary_cross_entropy_with_logits(logits, targets.nan_to_num(), reduction="none")
        * ~targets.isnan()
    )


def loss(logits: Tensor, salience: Tensor, batch: Batch) -> Tensor:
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
    return (abuse + sentiment + _SPAN_WEIGHT * spans + _PEAK_WEIGHT * peak).mean()
