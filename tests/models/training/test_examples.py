from random import Random

import numpy as np
import pytest

from miniature import rows
from tamiz_models.errors import ModelError
from tamiz_models.training import examples, splits
from tamiz_models.training.balance import oversampled


def test_targets_blend_teacher_and_label_and_rows_of_one_text_merge():
    data = examples.from_rows(
        [
            {"text": "a", "abusive": 1, "teacher_abusive": 0.5, "teacher_hate": 0.2},
            {"text": "a", "abusive": 0, "insult": "1", "spans": "[[0, 1]]"},
        ]
    )
    np.testing.assert_allclose(data.targets[0, :4], [0.65, 0.2, 1, np.nan], rtol=1e-6)
    np.testing.assert_array_equal(data.labels[0, :4], [1, np.nan, 1, np.nan])
    assert data.spans == [[(0, 1)]]


@pytest.mark.parametrize(
    ("cell", "label"),
    [
        ("TRUE", 1),
        (" Yes", 1),
        ("Falso", 0),
        (False, 0),
        ("0,25", 0.25),
        ("50%", 0.5),
        ("N/A", np.nan),
    ],
)
def test_labels_are_read_as_spreadsheets_write_them(cell, label):
    data = examples.from_rows([{"text": "a", "abusive": cell, "sentiment": "NEG"}])
    np.testing.assert_array_equal(data.labels[0, [0, 7]], [label, 1])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"text": "a", "abusive": 2}, "row 1: abusive must be a number"),
        ({"text": "a", "sentiment": "sad"}, "row 1: sentiment must be"),
        ({"text": "a", "teacher_positive": 1}, "go together"),
        ({"text": "a", "abusive": 1, "spans": "here"}, "spans must look like"),
        ({"abusive": 1}, "row 1: text is missing"),
        ({"text": "a"}, "no row has a label"),
    ],
)
def test_bad_training_rows_are_named(row, message):
    with pytest.raises(ModelError, match=message):
        examples.from_rows([row])


@pytest.mark.parametrize("seed", range(3))
def test_copies_of_a_text_stay_on_one_side_of_every_split(seed):
    rng, originals = Random(seed), {}
    copies = (str.upper, "RT @ann: {}".format, "{}!!! https://example.org/1".format, "{} 42".format)
    for row in rows(120, seed):
        originals |= dict.fromkeys((row["text"], rng.choice(copies)(row["text"])), row["text"])
    data = examples.from_rows(
        {"text": text, "abusive": "pizza" in of} for text, of in originals.items()
    )
    fitted, held = splits.hold_out(data, 0.3)
    assert len(held) > 30
    assert not {originals[text] for text in fitted.texts} & {originals[text] for text in held.texts}
    assert not len(splits.without_copies(data, examples.unlabelled(originals.values())))

    folds = splits.folds(data, 4, seed)
    assert len(set(zip(originals.values(), folds, strict=True))) == len(set(originals.values()))
    assert np.ptp(np.bincount(folds, data.labels[:, 0])) <= 4


def test_what_one_export_holds_out_was_never_fitted_from_another():
    fitted, _ = splits.hold_out(examples.from_rows(rows(300)))
    _, held = splits.hold_out(examples.from_rows(rows(600)))
    assert len(held)
    assert not set(fitted.texts) & set(held.texts)


def test_rare_classes_are_drawn_more_unless_a_weight_is_given():
    data = [{"text": str(n), "threat": n < 2, "weight": 7 if n == 0 else None} for n in range(34)]
    draws = oversampled(examples.from_rows([*data, {"text": "unlabelled"}])).draws
    assert draws[[0, 1, 2, -1]].tolist() == [7, 4, 1, 0]
