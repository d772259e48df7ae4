"""The ensemble of Soto et al. (2023).

Each label gets a balanced set, and of six TF-IDF classifiers the one that is most precise on it
over seven folds. For a new text, the label with the highest probability wins.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from tamiz_models.baselines import Logits, Predict
from tamiz_models.baselines.classifiers import log_odds, logits_of
from tamiz_models.baselines.cleaning import clean
from tamiz_models.errors import ModelError
from tamiz_models.heads import ABUSIVE, CATEGORIES, HEADS, SENTIMENTS, TARGETS
from tamiz_models.inference.outputs import abuse_of
from tamiz_models.metrics import measure
from tamiz_models.training.examples import Examples

FOLDS = 7
_LEAST_RECALL = 0.5
"""Or the neighbours, which hardly ever say yes, would pass for the most precise."""
_Rows = NDArray[np.bool_]


class _Label(NamedTuple):
    heads: tuple[str, ...]
    """Those that it says yes to, if it wins."""
    rows: _Rows
    against: _Rows


def _contests(
    examples: Examples, only_clean: bool
) -> Iterator[tuple[tuple[str, ...], list[_Label]]]:
    """Groups of heads, each with the labels that compete for it."""
    yes = dict(zip(HEADS, examples.targets.T >= 0.5, strict=True))
    no = dict(zip(HEADS, examples.targets.T < 0.5, strict=True))
    abuse = abuse_of(examples.targets)
    named = np.any([yes[category] for category in CATEGORIES], axis=0)
    toxic, harmless = abuse >= 0.5, (abuse < 0.5) & ~named
    harms = [_Label((HEADS[ABUSIVE], each), yes[each], harmless | no[each]) for each in CATEGORIES]
    harms.append(_Label((HEADS[ABUSIVE],), toxic & ~named, harmless | named))
    if only_clean:
        harms = [label._replace(against=harmless) for label in harms]
    yield (HEADS[ABUSIVE], *CATEGORIES), [*harms, _Label((), harmless, toxic)]
    for each in TARGETS:
        yield (each,), [_Label((each,), yes[each], no[each]), _Label((), no[each], yes[each])]
    yield SENTIMENTS, [_Label((mood,), yes[mood], no[mood]) for mood in SENTIMENTS]


def _most_precise(texts: NDArray[Any], label: _Label, seed: int) -> tuple[Any, Any]:
    rng, size = np.random.default_rng(seed), min(label.rows.sum(), label.against.sum())
    sides = [rng.choice(texts[side], size, replace=False) for side in (label.rows, label.against)]
    balanced, answers = np.concatenate(sides), np.arange(2 * size) < size
    vectoriser = TfidfVectorizer(ngram_range=(1, 2), min_df=3)
    try:
        features = vectoriser.fit_transform(balanced)
    except ValueError as error:
        raise ModelError("per-label needs words that occur three times or more") from error
    candidates = (
        LogisticRegression(random_state=seed),
        KNeighborsClassifier(2),
        BernoulliNB(),
        MultinomialNB(),
        LinearSVC(random_state=seed),
        RandomForestClassifier(100, random_state=seed),
    )
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)

    def merit(classifier: Any) -> tuple[bool, float]:
        found = measure(answers, cross_val_predict(classifier, features, answers, cv=folds))
        return (found.recall or 0) >= _LEAST_RECALL, found.precision or 0

    best = max(candidates, key=merit)
    return vectoriser, best.fit(features, answers)


def fit(examples: Examples, seed: int, only_clean: bool = False) -> Predict:
    """A head's probability is over a half exactly when the winning label says yes to it.

    The paper balances a label with `only_clean` rows. Then no classifier learns to tell one kind
    of abuse from another, so by default the other half comes from all the rows without the label.
    """
    cleaned = np.array([clean(text) for text in examples.texts], object)
    contests = []
    for heads, labels in _contests(examples, only_clean):
        usable = [each for each in labels if min(each.rows.sum(), each.against.sum()) >= FOLDS]
        if len(usable) > 1:
            fitted = [(each.heads, *_most_precise(cleaned, each, seed)) for each in usable]
            contests.append((heads, fitted))
    if not contests:
        raise ModelError(f"per-label needs {FOLDS} rows with a label and {FOLDS} without")

    def predict(texts: Sequence[str]) -> Logits:
        plain, shares = [clean(text) for text in texts], np.full((len(texts), len(HEADS)), np.nan)
        for heads, fitted in contests:
            bids = np.array(
                [expit(log_odds(model, words.transform(plain))) for _, words, model in fitted]
            )
            for head in heads:
                says_yes = np.array([head in carried for carried, _, _ in fitted])
                if head in SENTIMENTS or 0 < says_yes.sum() < len(fitted):
                    best, rival = (
                        bids[side].max(axis=0, initial=0) for side in (says_yes, ~says_yes)
                    )
                    shares[:, HEADS.index(head)] = best / (best + rival)
        return logits_of(shares)

    return predict
