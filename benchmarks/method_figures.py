"""Each shared task's own measures. Thresholds come from the dev rows, never from those measured."""

import numpy as np
from sklearn.metrics import f1_score

from tamiz import policy
from tamiz.settings import Policy
from tamiz_models import metrics
from tamiz_models.heads import HEADS, SENTIMENT_COLUMNS, SENTIMENTS
from tamiz_models.inference.outputs import probabilities_of

GRADES = ("NOT", "LIKELY", "OFFEN")


def _column(rows, logits, head):
    known = np.array([row[head] is not None for row in rows])
    truth = np.array([bool(row[head]) for row in rows])
    return truth[known], probabilities_of(logits)[known, HEADS.index(head)]


def _binary(dev, shown, head):
    swept = metrics.sweep(*_column(*dev, head))
    threshold = metrics.THRESHOLDS[metrics.peak([each.macro_f1 for each in swept])]
    truth, probabilities = _column(*shown, head)
    return metrics.measure(truth, probabilities >= threshold)


def _kodoli(dev, shown):
    rows, logits = shown
    truth, abusive = _column(rows, logits, "abusive")
    moods = logits[:, SENTIMENT_COLUMNS]
    guessed = [SENTIMENTS[place][:3].upper() for place in moods.argmax(axis=1)]
    scores = policy.judge(logits, np.zeros(len(rows), bool), Policy()).scores
    grades = [GRADES.index(row["offensiveness"]) for row in rows]
    right = [guess == row["sentiment"] for guess, row in zip(guessed, rows, strict=True)]
    return {
        "Abuse accuracy": None if np.isnan(abusive).any() else np.mean((abusive > 0.5) == truth),
        "Sentiment accuracy": None if np.isnan(moods).any() else np.mean(right),
        "Pearson": np.corrcoef(scores, grades)[0, 1],
    }


def _cold(dev, shown):
    found = _binary(dev, shown, "abusive")
    return {"Precision": found.precision, "Recall": found.recall, "Macro-F1": found.macro_f1}


def _hate(dev, shown):
    return {"Hate": _binary(dev, shown, "abusive").macro_f1}


def _hateval(dev, shown):
    return _hate(dev, shown) | {
        "Aggressiveness": _binary(dev, shown, "threat").macro_f1,
        "Target": _binary(dev, shown, "at_person").macro_f1,
    }


def _olid(dev, shown):
    rows, logits = shown
    _, person = _column(rows, logits, "at_person")
    _, group = _column(rows, logits, "at_group")
    guessed = np.array(["IND", "GRP", "OTH"])[
        np.argmax([person, group, 1 - person - group], axis=0)
    ]
    targets = [row["level_c"] for row in rows if row["level_c"]]
    return {
        "A": _binary(dev, shown, "abusive").macro_f1,
        "B": _binary(dev, shown, "insult").macro_f1,
        "C": f1_score(targets, guessed, average="macro"),
    }


def _davidson(dev, shown):
    rows, logits = shown
    names = ["hate_speech", "offensive_language", "neither"]
    won = [logits[:, HEADS.index(head)] > 0 for head in ("hate", "abusive")]
    guessed = np.select(won, names[:2], names[2])
    each = f1_score([row["label"] for row in rows], guessed, labels=names, average=None)
    return dict(zip(("Hate", "Offensive", "Neither"), each, strict=True)) | {
        "Macro-F1": each.mean()
    }


FIGURES = {
    "kodoli": _kodoli,
    "cold": _cold,
    "hateval-es": _hateval,
    "hateval-en": _hateval,
    "olid": _olid,
    "haspeede2-2020": _hate,
    "davidson-hsol": _davidson,
}
"""Each takes the dev split and the one to measure, as pairs of rows and logits."""
