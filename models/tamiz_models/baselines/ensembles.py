"""De la Peña's (2019) two ways to join models. A member abstains on a head that it lacks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tamiz_models.baselines import Logits
from tamiz_models.baselines.classifiers import logits_of
from tamiz_models.inference.outputs import probabilities_of
from tamiz_models.metrics import decisions_of


def _average(members: Sequence[NDArray[np.floating]]) -> NDArray[np.floating]:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(members, axis=0) / np.sum(~np.isnan(members), axis=0))


def mean(members: Sequence[Logits]) -> Logits:
    return logits_of(_average([probabilities_of(logits) for logits in members]))


def vote(members: Sequence[Logits]) -> Logits:
    """The mean probability is one more ballot: it can break a tie, but not beat a majority."""
    ballots = [np.where(np.isnan(logits), np.nan, decisions_of(logits)) for logits in members]
    return logits_of(_average([*ballots, probabilities_of(mean(members))]))


ENSEMBLES = {"mean": mean, "vote": vote}
