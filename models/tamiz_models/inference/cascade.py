"""A quick model clears the plainly harmless, and a careful one judges the rest."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tamiz_models.heads import ABUSIVE, THREAT
from tamiz_models.inference.scorer import Scorer, Scores
from tamiz_models.text.edits import Span

HAND_OVER = 0.15
"""The quick model's probability of abuse or threat from which the careful one decides."""


@dataclass(frozen=True)
class Cascade:
    quick: Scorer
    careful: Scorer

    @property
    def version(self) -> str:
        parts = f"{self.quick.version} {self.careful.version} {HAND_OVER}"
        return f"cascade-{hashlib.sha256(parts.encode()).hexdigest()[:6]}"

    def score(self, texts: Sequence[str]) -> Scores:
        first = self.quick.score(texts)
        risk = first.logits[:, [ABUSIVE, THREAT]].max(axis=1)
        doubtful = np.flatnonzero(risk >= math.log(HAND_OVER / (1 - HAND_OVER))).tolist()
        second = self.careful.score([texts[text] for text in doubtful])
        first.logits[doubtful] = second.logits
        places = {text: place for place, text in enumerate(doubtful)}

        def spans(text: int) -> list[Span]:
            return second.spans(places[text]) if text in places else first.spans(text)

        return Scores(first.logits, spans)
