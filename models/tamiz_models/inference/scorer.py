"""Normalised texts to logits and spans. A text's result does not depend on its neighbours."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray

from tamiz_models.folder import Model
from tamiz_models.heads import HEADS
from tamiz_models.inference import outputs, spans, windows
from tamiz_models.inference.batching import MARKS, by_length, pad
from tamiz_models.inference.devices import has_bfloat16
from tamiz_models.text.edits import Span

_TOKEN_BUDGETS = {"cpu": 2048, "cuda": 65_536}  # on a CPU, what stays in its caches
_Outputs = tuple[NDArray[np.float32], dict[int, NDArray[np.float32]]]
"""Logits and saliences, by window."""


@dataclass(frozen=True)
class Scores:
    logits: NDArray[np.float32]
    """`[texts, len(HEADS)]`, calibrated; NaN for a head that the model lacks."""
    spans: Callable[[int], list[Span]]
    """The abusive parts of a text, by its index. Runs no network."""


class Scorer(Protocol):
    @property
    def version(self) -> str: ...

    def score(self, texts: Sequence[str]) -> Scores: ...


class NetworkScorer:
    def __init__(self, model: Model, version: str, device: torch.device) -> None:
        self.version = version
        self._tokeniser = model.tokeniser
        self._room = model.config.window - MARKS
        self._keep_end = model.config.keep_end
        self._scale, self._shift = outputs.calibration(model.config)
        self._device = device
        self._token_budget = _TOKEN_BUDGETS[device.type]
        self._network = model.network.to(device).eval().requires_grad_(False)
        # float16 keeps three more bits than bfloat16, but only GPUs are quick at it.
        self._half = torch.float16 if device.type == "cuda" else torch.bfloat16
        self._halved = device.type == "cuda" or has_bfloat16(device)
        for name, module in self._network.named_modules():
            if self._halved and isinstance(module, torch.nn.Linear) and not name.endswith("head"):
                module.to(self._half)  # or autocast would convert it for every batch

    def score(self, texts: Sequence[str]) -> Scores:
        encoded = self._tokeniser.encode(texts)
        if self._keep_end:
            encoded = [ids[-self._room :] for ids in encoded]
        pieces: list[list[int]] = []
        bounds = [0]
        for ids in encoded:
            pieces += [ids[at : at + self._room] for at in windows.starts(len(ids), self._room)]
            bounds.append(len(pieces))
        by_window, saliences = self._run_within_memory(pieces)

        def salience_of(text: int) -> NDArray[np.float32]:
            salience = np.full(len(encoded[text]), -np.inf, np.float32)
            for window, at in enumerate(windows.starts(len(salience), self._room), bounds[text]):
                part = salience[at : at + self._room]
                np.maximum(part, saliences[window][1 : 1 + len(part)], out=part)
            return salience

        suspects = {
            text: windows.suspect_sentences(ids, salience_of(text), self._tokeniser.stops)
            for text, ids in enumerate(encoded)
            if len(ids) > min(windows.DILUTES, self._room) and not self._keep_end
        }
        by_sentence, _ = self._run_within_memory(
            [each.ids for found in suspects.values() for each in found]
        )
        logits, done = by_window[bounds[:-1]], 0
        for text, found in suspects.items():
            if found or bounds[text + 1] - bounds[text] > 1:
                parts = (
                    by_window[bounds[text] : bounds[text + 1]],
                    by_sentence[done : done + len(found)],
                )
                logits[text] = windows.combine(
                    *parts, [each.weight for each in found], len(encoded[text])
                )
                done += len(found)

        def spans_of(text: int) -> list[Span]:
            read = self._tokeniser.offsets(texts[text])[-len(encoded[text]) :]
            return spans.salient(texts[text], read, salience_of(text))

        return Scores(logits, spans_of)

    def _run_within_memory(self, pieces: list[list[int]]) -> _Outputs:
        """A GPU that is shared or small gets smaller batches, from then on."""
        while True:
            try:
                return self._run(pieces)
            except torch.OutOfMemoryError:
                if self._token_budget <= self._room + MARKS:
                    raise
                self._token_budget //= 2

    def _run(self, pieces: list[list[int]]) -> _Outputs:
        groups = list(by_length([len(piece) for piece in pieces], self._token_budget))
        # Every group is queued before any result is fetched, so a GPU works while the host pads.
        with (
            torch.inference_mode(),
            torch.autocast(self._device.type, self._half, enabled=self._halved),
        ):
            results = [
                self._network(
                    *(torch.from_numpy(a).to(self._device) for a in pad([pieces[i] for i in group]))
                )
                for group in groups
            ]
        logits = np.empty((len(pieces), len(HEADS)), np.float32)
        saliences: dict[int, NDArray[np.float32]] = {}
        for group, (group_logits, salience) in zip(groups, results, strict=True):
            logits[group] = group_logits.float().cpu().numpy()
            saliences.update(zip(group, salience.float().cpu().numpy(), strict=True))
        return logits * self._scale + self._shift, saliences
