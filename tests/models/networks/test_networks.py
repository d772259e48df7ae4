import json

import pytest
import torch

import miniature
from tamiz import Moderator
from tamiz_models import folder
from tamiz_models.errors import ModelError
from tamiz_models.heads import ABUSE_COLUMNS, SENTIMENT_COLUMNS
from tamiz_models.inference.batching import pad
from tamiz_models.networks import NETWORKS

VARIANTS = [
    *((network, {}) for network in NETWORKS),
    ("textcnn", {"tokens": "words"}),
    ("ngram-cnn", {"terms": ("pizza",)}),
]


@pytest.mark.parametrize(("network", "changes"), VARIANTS)
def test_every_network_learns_a_rule_loads_and_ignores_padding(network, changes, tmp_path):
    miniature.train(tmp_path, plan=miniature.recipe(network, **changes))
    files = {"config.json", "vocabulary.model", "weights.safetensors"}
    assert {path.name for path in tmp_path.iterdir()} == files
    texts = ["we play pizza today the game", "we play the game today", "", "new song. " * 200]
    bad, fine, *_ = Moderator(tmp_path, "cpu").check(texts)
    assert (bad.flagged, fine.flagged) == (True, False)

    loaded = folder.load(tmp_path)[0].network.eval()
    alone = loaded(*map(torch.from_numpy, pad([[5, 6, 7]])))
    padded = loaded(*map(torch.from_numpy, pad([[5, 6, 7], [8] * 20])))
    torch.testing.assert_close(padded[0][:1], alone[0], atol=1e-4, rtol=0)
    torch.testing.assert_close(padded[1][:1, :5], alone[1], atol=1e-4, rtol=0)


@pytest.mark.parametrize("is_open", [True, False])
@pytest.mark.parametrize(
    ("gate", "columns", "other"),
    [
        ("gate_to_abuse", ABUSE_COLUMNS, "sentiment"),
        ("gate_to_sentiment", SENTIMENT_COLUMNS, "abuse"),
    ],
)
def test_a_task_sees_the_others_features_only_through_its_gate(gate, columns, other, is_open):
    network = NETWORKS["cnn"](10, **{gate: is_open})
    network(*map(torch.from_numpy, pad([[5, 6]])))[0][:, columns].sum().backward()
    assert any(each.grad.any() for each in getattr(network, other).parameters()) == is_open


def test_a_single_task_network_keeps_only_its_heads(tmp_path):
    data = [row | {"sentiment": "neutral"} for row in miniature.rows(50)]
    plan = miniature.recipe(options={"dimensions": 16, "task": "abuse"}, rows=32)
    assert miniature.train(tmp_path, data, plan).heads == ("abusive",)


def test_an_encoders_folder_runs_no_code(tmp_path):
    miniature.train(tmp_path, plan=miniature.recipe("encoder", rows=32))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((tmp_path / "config.json").read_text())
    architecture = config["options"]["architecture"]
    architecture |= {"auto_map": {"AutoModel": "own.Model"}, "_name_or_path": str(tmp_path)}
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert Moderator(tmp_path, "cpu").check(["hello"])

    for key, message in (("hidden_size", "hidden_size"), ("model_type", "not a text encoder")):
        architecture[key] = "own"
        (tmp_path / "config.json").write_text(json.dumps(config))
        with pytest.raises(ModelError, match=message):
            Moderator(tmp_path, "cpu")
    assert not (tmp_path / "ran").exists()
