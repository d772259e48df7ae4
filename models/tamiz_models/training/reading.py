"""Running a network that is being trained, which a scorer would freeze and round."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tamiz_models.folder import Model
from tamiz_models.heads import HEADS
from tamiz_models.inference.batching import by_length, pad
from tamiz_models.inference.devices import has_bfloat16
from tamiz_models.text.normaliser import normalise
from tamiz_models.training.batches import in_window

_TOKEN_BUDGETS = {"cpu": 2048, "cuda": 16_384}


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))


def tokens_of(model: Model, texts: Sequence[str]) -> list[list[int]]:
    """Of each text, the one window that training reads."""
    encoded = model.tokeniser.encode([normalise(text) for text in texts])
    return [ids[in_window(model.config)] for ids in encoded]


def rows_from(
    read: Callable[[Tensor, Tensor], Tensor], tokens: Sequence[list[int]], device: torch.device
) -> NDArray[np.float32]:
    """What `read` makes of each text's ids and mask, in the texts' order."""
    groups = list(by_length([len(ids) for ids in tokens], _TOKEN_BUDGETS[device.type]))
    with torch.no_grad(), mixed_precision(device):
        parts = [
            read(*(torch.from_numpy(each).to(device) for each in pad([tokens[i] for i in group])))
            for group in groups
        ]
    return torch.cat(parts).float().cpu().numpy()[np.argsort(np.concatenate(groups))]


def raw_logits(
    model: Model, tokens: Sequence[list[int]], device: torch.device
) -> NDArray[np.float32]:
    """Before calibration; NaN for a head that the model lacks."""
    network = model.network.to(device).eval()
    logits = rows_from(lambda ids, mask: network(ids, mask)[0], tokens, device)
    logits[:, [head not in model.config.heads for head in HEADS]] = np.nan
    return logits
