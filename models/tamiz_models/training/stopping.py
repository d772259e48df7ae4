"""Early stopping: the weights that did best on held-out rows, and their calibration."""

import math
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np
from torch import Tensor

from tamiz_models.folder import Model
from tamiz_models.training.calibration import Calibrated
from tamiz_models.training.examples import Examples

FEWEST_HELD_OUT = 20
"""Fewer rows say too little to stop or calibrate by."""
_MOST_CHECKED = 5000
_FEWEST_CHECKS = 6


@dataclass(frozen=True)
class Best:
    loss: float = math.inf
    rows: int = 0
    state: dict[str, Tensor] = field(default_factory=dict)
    calibration: dict[str, tuple[float, float]] = field(default_factory=dict)
    checks_since: int = 0

    def after(self, check: Calibrated, model: Model, rows: int) -> "Best":
        if check.loss >= self.loss:
            return replace(self, checks_since=self.checks_since + 1)
        frozen = {name for name, each in model.network.named_parameters() if not each.requires_grad}
        state = {
            name: tensor.to("cpu", copy=True)
            for name, tensor in model.network.state_dict().items()
            if name not in frozen
        }
        return Best(check.loss, rows, state, check.by_head)

    def restored(self, model: Model) -> Model:
        if self.state:
            model.network.load_state_dict(self.state, strict=False)
        calibration = model.config.calibration | self.calibration
        return replace(model, config=msgspec.structs.replace(model.config, calibration=calibration))


def to_check(held: Examples) -> Examples:
    """The rows with a target; of very many, an even sample, so that checks stay quick."""
    held = held.where(held.draws > 0)
    return held.where(np.arange(len(held)) % max(1, math.ceil(len(held) / _MOST_CHECKED)) == 0)


def checks(steps: int, steps_a_pass: float) -> set[int]:
    """After how many steps to look: twice a pass, within reason, and at the end."""
    count = min(max(_FEWEST_CHECKS, round(2 * steps / steps_a_pass)), max(1, steps // 25))
    return {steps * check // count for check in range(1, count + 1)}
