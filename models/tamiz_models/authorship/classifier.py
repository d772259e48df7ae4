"""From messages to a score for each known author."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from tamiz_models.authorship.method import Classifier, Feature, Method
from tamiz_models.authorship.ngrams import FEATURE_SETS, ngrams
from tamiz_models.authorship.writing import Writing
from tamiz_models.errors import ModelError

Counts = Mapping[Feature, sparse.csr_matrix]
"""For each feature set, a row a message and a column an n-gram."""
Counter = Callable[[Sequence[Writing]], Counts]
Indices = NDArray[np.intp]
Scores = NDArray[np.float64]
"""A row a message and a column an author. Higher is more alike."""

_LEARNERS = {
    Classifier.SVM: partial(LinearSVC, class_weight="balanced", max_iter=10_000, random_state=0),
    Classifier.BAYES: partial(MultinomialNB, alpha=0.05, fit_prior=False),
    # The nearest to C4.5, which the paper ran as Weka's J48.
    Classifier.TREE: partial(
        DecisionTreeClassifier,
        criterion="entropy",
        min_samples_leaf=2,
        class_weight="balanced",
        random_state=0,
    ),
}


def counter(known: Sequence[Writing], method: Method) -> tuple[Counts, Counter]:
    """The known messages' counts, and a function that counts the same n-grams in others."""
    vectorisers, counts = {}, {}
    for feature in sorted(method.features):
        read = partial(ngrams, feature=feature, sizes=method.sizes)
        if not any(map(read, known)):
            raise ModelError(f"the known messages hold no n-grams of {feature} of that size")
        vectorisers[feature] = CountVectorizer(analyzer=read, dtype=np.float32)
        counts[feature] = vectorisers[feature].fit_transform(known)
    return counts, lambda others: {
        feature: each.transform(others) for feature, each in vectorisers.items()
    }


def profile(counts: sparse.csr_matrix, size: int) -> Indices:
    """The columns of the commonest n-grams."""
    totals = np.asarray(counts.sum(axis=0)).ravel()
    # One column stays even if these rows use none, since a learner needs one.
    return np.argsort(-totals, kind="stable")[: min(size, max(1, np.count_nonzero(totals)))]


def fit(counts: Counts, authors: Indices, method: Method) -> Callable[[Counts], Scores]:
    """`authors` numbers each row's, from 0. The profile comes from these rows alone."""
    columns = {feature: profile(each, method.profile_size) for feature, each in counts.items()}
    scalers = {
        feature: TfidfTransformer(sublinear_tf=True).fit(each[:, columns[feature]])
        for feature, each in counts.items()
    }
    heaviest = max(FEATURE_SETS[feature].weight for feature in counts)

    def vectors(counts: Counts) -> sparse.csr_matrix:
        parts = [
            scalers[feature].transform(each[:, columns[feature]])
            * (FEATURE_SETS[feature].weight / heaviest)
            for feature, each in counts.items()
        ]
        return sparse.hstack(parts, format="csr")

    learner = _LEARNERS[method.classifier]().fit(vectors(counts), authors)

    def score(counts: Counts) -> Scores:
        if method.classifier is not Classifier.SVM:
            return np.asarray(learner.predict_proba(vectors(counts)), np.float64)
        margins = np.asarray(learner.decision_function(vectors(counts)), np.float64)
        return np.column_stack([-margins, margins]) if margins.ndim == 1 else margins

    return score


def held_out_scores(
    counts: Counts, authors: Indices, method: Method, folds: Iterable[tuple[Indices, Indices]]
) -> Scores:
    """Each message's scores from a classifier that did not see it."""
    scores = np.zeros((len(authors), authors.max() + 1))
    for seen, unseen in folds:
        score = fit({name: each[seen] for name, each in counts.items()}, authors[seen], method)
        scores[unseen] = score({name: each[unseen] for name, each in counts.items()})
    return scores
