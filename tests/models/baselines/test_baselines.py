import numpy as np
import pytest

from miniature import CPU, bert, recipe, rows
from tamiz_models.baselines import ensembles, per_label
from tamiz_models.baselines.cleaning import clean
from tamiz_models.evaluation.methods import Setting, method
from tamiz_models.heads import HEADS
from tamiz_models.training import splits
from tamiz_models.training.examples import from_rows


@pytest.mark.parametrize("name", ["tfidf-svm", "tfidf-mlp+lexicon", "embeddings-lr:{bert}", "cnn"])
def test_a_method_learns_the_labelled_head_and_no_other(name):
    fit = method(name.format(bert=bert()), Setting(recipe(), CPU))
    tested = from_rows(rows(40, seed=1))
    logits = fit(*splits.hold_out(from_rows(rows())))(tested.texts)
    assert np.mean((logits[:, 0] > 0) == tested.labels[:, 0]) > 0.85
    assert np.isnan(logits[:, 1:]).all()


def test_the_label_with_the_highest_probability_wins(monkeypatch):
    monkeypatch.setattr(per_label, "FOLDS", 2)
    kinds = [("pizza", 1, 1), ("pasta", 1, 0), ("salad", 0, 0)]
    data = [
        {"text": f"{food} {row['text']} {food}", "abusive": abusive, "hate": hate}
        for food, abusive, hate in kinds
        for row in list(rows(40))[::2]
    ]
    logits = per_label.fit(from_rows(data), 0)([f"{food} {food}" for food, _, _ in kinds])
    assert (logits[:, :2] > 0).tolist() == [[True, True], [True, False], [False, False]]


def test_cleaning_follows_the_papers_steps():
    text = "@ann I didn’t &amp; won't, y0u #StopTheUSAGames 🤡 https://example.org/x It's Ann's"
    assert clean(text) == "i did not will not stop the usa games clown face it is anns"


def test_a_majority_beats_one_sure_member_which_sways_the_mean():
    members = [np.full((1, len(HEADS)), logit, np.float32) for logit in (0.1, 0.1, -9, np.nan)]
    assert ensembles.vote(members)[0, 0] > 0 > ensembles.mean(members)[0, 0]
    assert ensembles.vote(members[1:])[0, 0] < 0
    assert np.isnan(ensembles.vote(members[3:])).all()
