"""A scikit-learn classifier for each labelled head, over any features of the texts."""

import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC

from tamiz_models.baselines import Logits, Predict
from tamiz_models.heads import ABUSE_COLUMNS, HEADS, SENTIMENT_COLUMNS
from tamiz_models.training.calibration import calibrate
from tamiz_models.training.examples import Examples

Features = Callable[[Sequence[str]], Any]
_SUREST = 1e-6
_FEWEST_MLP_ROWS = 12_000


def logits_of(probabilities: NDArray[np.floating]) -> Logits:
    bounded = probabilities.clip(_SUREST, 1 - _SUREST)
    columns = logit(bounded[:, ABUSE_COLUMNS]), np.log(bounded[:, SENTIMENT_COLUMNS])
    return np.hstack(columns).astype(np.float32)


def log_odds(classifier: Any, features: Any) -> NDArray[np.float64]:
    """A linear SVM has no probabilities, so its margin stands in."""
    if hasattr(classifier, "decision_function"):
        return np.asarray(classifier.decision_function(features))
    return np.asarray(logit(classifier.predict_proba(features)[:, 1].clip(_SUREST, 1 - _SUREST)))


def _fitted(kind: str, features: Any, answers: NDArray[np.bool_], seed: int) -> Any:
    passes = max(3, math.ceil(_FEWEST_MLP_ROWS / len(answers)))
    classifier = {
        "svm": LinearSVC(C=0.5, random_state=seed),
        "lr": LogisticRegression(C=4, max_iter=300),
        # The layers are those of De la Peña (2019).
        "mlp": MLPClassifier(
            (128, 64, 32), batch_size=min(128, len(answers)), max_iter=passes, random_state=seed
        ),
    }[kind]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return classifier.fit(features, answers)


def fit(kind: str, features: Features, examples: Examples, held: Examples, seed: int) -> Predict:
    table, classifiers = features(examples.texts), {}
    for column, targets in enumerate(examples.targets.T):
        rows = np.flatnonzero(~np.isnan(targets))
        if 0 < (answers := targets[rows] >= 0.5).sum() < len(rows):
            classifiers[column] = _fitted(kind, table[rows], answers, seed)

    def raw(texts: Sequence[str]) -> Logits:
        table, logits = features(texts), np.full((len(texts), len(HEADS)), np.nan, np.float32)
        for column, classifier in classifiers.items():
            logits[:, column] = log_odds(classifier, table)
        moods = logits[:, SENTIMENT_COLUMNS]
        if not np.isnan(moods).all():
            np.nan_to_num(moods, copy=False, nan=math.log(_SUREST))  # a mood that no row had
        return logits

    by_head = calibrate(raw(held.texts), held).by_head if len(held) else {}
    scale, shift = np.array([by_head.get(head, (1, 0)) for head in HEADS], np.float32).T
    return lambda texts: raw(texts) * scale + shift
