"""Normalised texts to logits and spans. A text's result does not depend on its neighbours."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from tamiz_models.inference import outputs, spans, windows
from tamiz_models.inference.batching import MARKS, Outputs
from tamiz_models.stored import Stored
from tamiz_models.text.edits import Span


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
    def __init__(self, model: Stored, run: Callable[[list[list[int]]], Outputs]) -> None:
        self.version = model.version
        self._tokeniser = model.tokeniser
        self._room = model.config.window - MARKS
        self._keep_end = model.config.keep_end
        self._scale, self._shift = outputs.calibration(model.config)
        self._run = run

    def _logits(self, pieces: list[list[int]]) -> Outputs:
        logits, saliences = self._run(pieces)
        return logits * self._scale + self._shift, saliences

    def score(self, texts: Sequence[str]) -> Scores:
        encoded = self._tokeniser.encode(texts)
        if self._keep_end:
            encoded = [ids[-self._room :] for ids in encoded]
        pieces: list[list[int]] = []
        bounds = [0]
        for ids in encoded:
            if len(ids) <= self._room:
                pieces.append(ids)
            else:
                pieces += [ids[at : at + self._room] for at in windows.starts(len(ids), self._room)]
            bounds.append(len(pieces))
        by_window, saliences = self._logits(pieces)

        def salience_of(text: int) -> NDArray[np.float32]:
            if bounds[text + 1] - bounds[text] == 1:
                return saliences[bounds[text]][1 : 1 + len(encoded[text])]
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
        by_sentence, _ = self._logits([each.ids for found in suspects.values() for each in found])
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
