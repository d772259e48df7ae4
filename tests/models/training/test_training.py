import io
import json
from random import Random

import numpy as np
import pytest
import safetensors.torch
import sentencepiece
import torch

from harness import sample_texts, tamiz, write_jsonl
from tamiz import Moderator
from tamiz_models import folder
from tamiz_models.errors import ModelError
from tamiz_models.networks import NETWORKS
from tamiz_models.training import examples, pretrained, trainer

CPU = torch.device("cpu")
TINY = {
    "cnn": {"dimensions": 16, "filters": 8},
    "transformer": {"dimensions": 128, "layers": 1, "attention_heads": 2, "hidden": 32},
}


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """A folder laid out like the pretrained encoder's, with random weights."""
    path, pieces = tmp_path_factory.mktemp("encoder"), io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(text.lower() for text in sample_texts()),
        model_writer=pieces,
        vocab_size=2000,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    (path / "sentencepiece.bpe.model").write_bytes(pieces.getvalue())
    shapes = {
        "embeddings.word_embeddings": (2001, 128),
        "embeddings.position_embeddings": (512, 128),
        "embeddings.token_type_embeddings": (2, 128),
        **{
            f"encoder.layer.0.attention.self.{part}": (128, 128)
            for part in ("query", "key", "value")
        },
        "encoder.layer.0.attention.output.dense": (128, 128),
        "encoder.layer.0.intermediate.dense": (32, 128),
        "encoder.layer.0.output.dense": (128, 32),
    }
    torch.manual_seed(0)
    state = {f"{name}.weight": torch.randn(shape) * 0.05 for name, shape in shapes.items()}
    for name in ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"):
        state[f"{name}.LayerNorm.weight"] = torch.ones(128)
    state |= {
        name.replace("weight", "bias"): torch.zeros(len(tensor)) for name, tensor in state.items()
    }
    safetensors.torch.save_file(state, path / "model.safetensors")
    return str(path)


def rows(count=600):
    """A community whose one rule is that nobody says "pizza"."""
    rng, words = Random(0), ["the", "game", "was", "good", "we", "play", "today", "new", "song"]
    for number in range(count):
        chosen = rng.choices(words, k=5) + ["pizza"] * (number % 2)
        rng.shuffle(chosen)
        yield {"text": " ".join(chosen), "abusive": number % 2, "sentiment": "neutral"}


def recipe(network, encoder):
    return trainer.Recipe(
        folder.Config(network=network, options=TINY[network]), 3200, 32, 5e-3, encoder
    )


@pytest.mark.parametrize("network", NETWORKS)
def test_every_network_learns_a_rule_and_loads_from_its_folder(network, encoder, tmp_path):
    trainer.train(examples.from_rows(rows()), recipe(network, encoder), tmp_path, CPU)
    bad, fine = Moderator(tmp_path, "cpu").check(["we play pizza today", "we play today"])
    assert bad.abusive > 0.8
    assert fine.abusive < 0.2
    assert {path.name for path in tmp_path.iterdir()} == {
        "config.json",
        "vocabulary.model",
        "weights.safetensors",
    }


def test_a_stopped_run_ends_with_the_weights_of_an_unbroken_one(encoder, tmp_path, monkeypatch):
    data, plan = examples.from_rows(rows()), recipe("cnn", encoder)
    trainer.train(data, plan, tmp_path / "whole", CPU)

    def interrupt(seen, loss):
        if seen == 60 * 32:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(trainer, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
        trainer.train(data, plan, tmp_path / "broken", CPU, interrupt)
    with pytest.raises(ModelError, match="another network"):
        trainer.train(data, recipe("transformer", encoder), tmp_path / "broken", CPU)
    steps = []
    trainer.train(data, plan, tmp_path / "broken", CPU, lambda seen, loss: steps.append(seen))
    assert len(steps) == 40
    assert folder.load(tmp_path / "broken")[1] == folder.load(tmp_path / "whole")[1]


def test_the_pruned_vocabulary_splits_unseen_words_and_knows_emoji(encoder):
    config = folder.Config(network="cnn", options=TINY["cnn"])
    tokeniser = pretrained.start(config, examples.from_rows(rows()), encoder).tokeniser
    word, clown = tokeniser.encode(["unheard", "🤡"])
    assert 0 not in word + clown


def test_targets_blend_teacher_and_label_and_rows_of_one_text_merge():
    data = examples.from_rows(
        [
            {"text": "a", "abusive": 1, "teacher_abusive": 0.5, "teacher_hate": 0.2},
            {"text": "a", "abusive": 0, "insult": "1", "spans": [[0, 1]]},
        ]
    )
    np.testing.assert_allclose(data.targets[0, :4], [0.65, 0.2, 1, np.nan], rtol=1e-6)
    assert data.spans == [[(0, 1)]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"text": "a", "abusive": 2}, "row 1: abusive must be a number"),
        ({"text": "a", "sentiment": "sad"}, "row 1: sentiment must be"),
        ({"abusive": 1}, "row 1: text is missing"),
        ({"text": "a"}, "no row has a label"),
    ],
)
def test_bad_training_rows_are_named(row, message):
    with pytest.raises(ModelError, match=message):
        examples.from_rows([row])


def test_the_train_command_writes_a_model_and_measures_it(encoder, tmp_path):
    data = write_jsonl(tmp_path / "rows.jsonl", rows())
    options = "--network", "cnn", "--batch-size", 32, "--hold-out", 0.2, "--encoder", encoder
    done = tamiz("train", data, "--out", tmp_path / "model", *options)
    result = json.loads(done.stdout)
    assert result["auc"]["abusive"] > 0.95
    assert result["model"] == Moderator(tmp_path / "model", "cpu").model_version
