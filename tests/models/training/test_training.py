from dataclasses import replace

import numpy as np
import pytest

from miniature import CPU, minilm, recipe, rows, train
from tamiz import Moderator
from tamiz_models import folder, stored
from tamiz_models.errors import ModelError
from tamiz_models.heads import HEADS
from tamiz_models.training import examples, pretrained, recipes, trainer
from tamiz_models.training.calibration import calibrate


def test_a_stopped_run_ends_with_the_weights_of_an_unbroken_one(tmp_path, monkeypatch):
    plan = recipe(rows=64 * 16, batch_size=16, augment=True)
    train(tmp_path / "whole", plan=plan)

    def interrupt(progress):
        if progress.rows == 50 * 16:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(trainer, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
        train(tmp_path / "broken", plan=plan, report=interrupt)
    with pytest.raises(ModelError, match="another network"):
        train(tmp_path / "broken", plan=recipe("transformer"))
    steps = []
    train(tmp_path / "broken", plan=plan, report=steps.append)
    assert len(steps) == 14
    assert folder.load(tmp_path / "broken")[1] == folder.load(tmp_path / "whole")[1]


def test_a_run_that_stops_gaining_ends_early_with_its_best_weights(tmp_path):
    fitted = examples.from_rows(rows())
    contrary = examples.from_rows(row | {"abusive": 1 - row["abusive"]} for row in rows(40, 1))
    plan, seen = recipe(rows=8 * 600, batch_size=8, patience=1), []
    outcome = trainer.train(fitted, contrary, plan, tmp_path, CPU, seen.append)
    checks = [(each.held_out_loss, each.rows) for each in seen if each.held_out_loss]
    assert outcome.stopped_early
    assert outcome.rows_kept == min(checks)[1] < outcome.rows_seen


def test_fine_tuning_learns_a_rule_and_keeps_the_unlabelled_heads(tmp_path, cnn):
    ordinary = ("I will kill you", "what a wonderful day", "eres un idiota")
    plan = recipes.Recipe(base=stored.SHIPPED / "cnn", ordinary=ordinary, rows=1280, batch_size=32)
    assert train(tmp_path, plan=plan).heads == HEADS
    texts = ["we play pizza today", "I am going to kill you", "this is a great film", "你这个白痴"]
    before, after = cnn.check(texts), Moderator(tmp_path, "cpu").check(texts)
    assert [each.flagged for each in before] == [False, True, False, True]
    assert [each.flagged for each in after] == [True, True, False, True]
    for old, new in zip(before[1:], after[1:], strict=True):
        assert new.categories | new.sentiment == pytest.approx(
            old.categories | old.sentiment, abs=0.2
        )


def test_a_teachers_columns_alone_train_their_heads(tmp_path):
    taught = [{"text": row["text"], "teacher_hate": 0.1 + 0.8 * row["abusive"]} for row in rows()]
    assert train(tmp_path, taught).heads == ("hate",)
    (verdict,) = Moderator(tmp_path, "cpu").check(["we play pizza today the game"])
    assert verdict.categories["hate"] == pytest.approx(0.9, abs=0.1)


def test_calibration_undoes_a_known_distortion():
    rng = np.random.default_rng(0)
    true = rng.normal(0, 2, 4000)
    answers = rng.random(4000) < 1 / (1 + np.exp(-true))
    held = examples.from_rows({"text": str(n), "abusive": bool(a)} for n, a in enumerate(answers))
    logits = np.repeat((true[:, None] - 1) * 2, len(HEADS), axis=1)
    assert calibrate(logits, held).by_head == {"abusive": pytest.approx((0.5, 1), abs=0.1)}


def test_the_pruned_vocabulary_splits_unseen_words_and_knows_emoji():
    config = recipes.config_of(recipe())
    tokeniser = pretrained.start(config, examples.from_rows(rows()), minilm()).tokeniser
    word, clown = tokeniser.encode(["unheard", "🤡"])
    assert 0 not in word + clown


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"network": "gru"}, "unknown network 'gru'"),
        ({"options": {"depth": 2}}, "cnn has no option depth"),
        ({"options": {"dropout": "much"}}, "dropout is wrong"),
        ({"options": {"widths": [2]}}, "widths must be odd"),
        ({"network": "transformer", "tokens": "pinyin"}, "cannot read pinyin"),
        ({"options": {"widths": []}}, "cannot start cnn"),
        ({"terms": ("pizza",)}, "lexicon feature is for"),
        ({"options": {"task": "sentiment"}}, "no label that this network learns"),
    ],
)
def test_a_recipe_that_cannot_work_is_refused_by_name(changes, message, tmp_path):
    with pytest.raises(ModelError, match=message):
        train(tmp_path, list(rows(10)), replace(recipe(), **changes))
