"""Models, methods and ensembles side by side on the same rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tamiz_models import metrics
from tamiz_models.baselines import Logits
from tamiz_models.baselines.ensembles import ENSEMBLES
from tamiz_models.errors import ModelError
from tamiz_models.evaluation.methods import Setting, method, predictor
from tamiz_models.heads import HEADS
from tamiz_models.metrics import Answers, HeadResult, Judge
from tamiz_models.text import language
from tamiz_models.text.normaliser import normalise
from tamiz_models.training import splits
from tamiz_models.training.examples import Examples


@dataclass(frozen=True)
class Comparison:
    examples: Examples
    answers: dict[str, dict[str, Answers]]
    """By contender, then by head."""
    results: dict[str, dict[str, HeadResult]]


@dataclass(frozen=True)
class Contenders:
    models: Sequence[str] = ()
    methods: Sequence[str] = ()
    """An ensemble's members are models from above, or else methods."""

    def ensembles(self) -> dict[str, list[str]]:
        parts = {name: name.partition(":") for name in self.methods}
        found = {
            name: rest.split(",") for name, (kind, _, rest) in parts.items() if kind in ENSEMBLES
        }
        if lone := [name for name, members in found.items() if len(members) < 2]:
            raise ModelError(f"{lone[0]} needs two members or more, as in mean:tfidf-lr,rar")
        return found

    def to_fit(self) -> list[str]:
        ensembles = self.ensembles()
        if twice := set(self.models) & set(self.methods):
            raise ModelError(f"{min(twice)} is both a model and a method: compare them in two runs")
        named = (member for name in self.methods for member in ensembles.get(name, [name]))
        return [name for name in dict.fromkeys(named) if name not in self.models]


def compare(
    examples: Examples,
    contenders: Contenders,
    setting: Setting,
    judge: Judge,
    source: Examples | int | None = None,
    announce: Callable[[str], None] = lambda step: None,
) -> Comparison:
    """`source` is what methods learn from: other rows, or that many folds of these."""
    methods = {name: method(name, setting) for name in contenders.to_fit()}
    if methods and source is None:
        raise ModelError("a method has to be trained: add --folds 5, --train FILE or --held-out")
    logits: dict[str, Logits] = {}
    for name in contenders.models:
        announce(name)
        logits[name] = predictor(name, setting.device)(examples.texts)

    folds = np.zeros(len(examples), int)
    if isinstance(source, int):
        folds = splits.folds(examples, source, setting.recipe.seed)
    logits |= {name: np.empty((len(examples), len(HEADS)), np.float32) for name in methods}
    for fold in range(folds.max() + 1 if methods else 0):
        tested = examples.where(folds == fold)
        rest = source if isinstance(source, Examples) else examples.where(folds != fold)
        # Rows that were spared as held out leave none to hold out again, hence another draw.
        fitted, held = splits.hold_out(splits.without_copies(rest, tested), draw=1)
        if not len(fitted):
            raise ModelError("no row is left to train on, once copies of the tested ones are gone")
        for name, fit in methods.items():
            announce(f"{name}, fold {fold + 1} of {source}" if folds.any() else name)
            logits[name][folds == fold] = fit(fitted, held)(tested.texts)
    for name, members in contenders.ensembles().items():
        logits[name] = ENSEMBLES[name.partition(":")[0]]([logits[member] for member in members])

    langs = [
        lang or language.detect(normalise(text))
        for text, lang in zip(examples.texts, examples.langs, strict=True)
    ]
    answers = {
        name: dict(metrics.answers_of(examples.labels, found, judge))
        for name, found in logits.items()
    }
    results = {
        name: {
            head: metrics.result_of(head, own, langs, folds.tolist()) for head, own in heads.items()
        }
        for name, heads in answers.items()
    }
    return Comparison(examples, answers, results)
