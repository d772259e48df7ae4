import numpy as np
import pytest
from sklearn import metrics as reference

from tamiz_models import metrics


@pytest.mark.parametrize("seed", range(5))
def test_figures_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    scores = rng.random(200) ** 2
    truth = rng.random(200) < scores
    decided = scores >= rng.uniform(0.2, 0.8)
    found = metrics.measure(truth, decided)
    expected = reference.precision_recall_fscore_support(truth, decided, average="binary")[:3]
    macro = reference.f1_score(truth, decided, average="macro")
    figures = found.precision, found.recall, found.f1, found.macro_f1
    assert figures == pytest.approx((*expected, macro), abs=1e-4)


def test_figures_that_one_class_cannot_give_are_null():
    nothing = np.zeros(4, bool)
    found = metrics.measure(nothing, nothing, np.zeros(4))
    assert {found.precision, found.recall, found.f1, found.macro_f1, found.auc} == {None}
    assert metrics.suggest(nothing, np.zeros(4)) == {}


def test_the_suggested_threshold_lies_in_the_gap_between_the_classes():
    scores = np.concatenate([np.linspace(0, 0.6, 50), np.linspace(0.9, 1, 50)])
    suggested = metrics.suggest(scores > 0.7, scores)
    assert suggested["best_f1"].threshold == pytest.approx(0.75, abs=0.07)
    assert suggested["high_precision"].precision >= 0.9
