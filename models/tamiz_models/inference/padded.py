"""Any network on any device, through torch, in padded batches of similar lengths."""

import numpy as np
import torch
from numpy.typing import NDArray

from tamiz_models.folder import Model
from tamiz_models.inference.batching import Outputs, by_length, gather, pad
from tamiz_models.inference.devices import has_bfloat16

_TOKEN_BUDGETS = {"cpu": 2048, "cuda": 65_536}  # on a CPU, what stays in its caches


class PaddedRunner:
    def __init__(self, model: Model, device: torch.device) -> None:
        self._device, self._window = device, model.config.window
        self._token_budget = _TOKEN_BUDGETS[device.type]
        self._network = model.network.to(device).eval().requires_grad_(False)
        # float16 keeps three more bits than bfloat16, but only GPUs are quick at it.
        self._half = torch.float16 if device.type == "cuda" else torch.bfloat16
        self._halved = device.type == "cuda" or has_bfloat16(device)
        for name, module in self._network.named_modules():
            if self._halved and isinstance(module, torch.nn.Linear) and not name.endswith("head"):
                module.to(self._half)  # or autocast would convert it for every batch

    def __call__(self, pieces: list[list[int]]) -> Outputs:
        """A GPU that is shared or small gets smaller batches, from then on."""
        while True:
            try:
                return self._run(pieces)
            except torch.OutOfMemoryError:
                if self._token_budget <= self._window:
                    raise
                self._token_budget //= 2

    def _sent(self, array: NDArray[np.generic]) -> torch.Tensor:
        tensor = torch.from_numpy(array)
        if self._device.type == "cpu":
            return tensor
        # From pageable memory, a copy would wait for all that is queued on the GPU.
        return tensor.pin_memory().to(self._device, non_blocking=True)

    def _run(self, pieces: list[list[int]]) -> Outputs:
        groups = list(by_length([len(piece) for piece in pieces], self._token_budget))
        # Every group is queued before any result is fetched, so a GPU works while the host pads.
        with (
            torch.inference_mode(),
            torch.autocast(self._device.type, self._half, enabled=self._halved),
        ):
            results = [
                self._network(*map(self._sent, pad([pieces[place] for place in group])))
                for group in groups
            ]
        return gather(groups, ([part.float().cpu().numpy() for part in each] for each in results))
