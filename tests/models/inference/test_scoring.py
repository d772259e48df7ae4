import shutil
from random import Random

import pytest
import torch

from harness import sample_texts
from tamiz import Moderator
from tamiz_models import folder, stored
from tamiz_models.errors import ModelError
from tamiz_models.inference import windows
from tamiz_models.inference.batching import MARKS, by_length
from tamiz_models.inference.scorer import NetworkScorer


def test_batches_keep_to_the_token_budget_and_lose_nothing():
    rng = Random(0)
    lengths = [rng.randrange(127) for _ in range(3000)]
    groups = list(by_length(lengths, 1000))
    assert sorted(index for group in groups for index in group) == list(range(3000))
    assert all(len(group) * (max(lengths[i] for i in group) + MARKS) <= 1000 for group in groups)


def test_every_short_run_of_tokens_lies_whole_in_some_window():
    for tokens in range(1, 700, 7):
        starts = windows.starts(tokens, 126)
        for at in range(tokens):
            assert any(start <= at and min(at + 32, tokens) <= start + 126 for start in starts)


@pytest.mark.parametrize("name", ["moderator", "cnn"])
def test_a_score_is_the_same_alone_and_in_any_batch(name, request):
    model, texts = request.getfixturevalue(name), sample_texts()
    together = dict(zip(texts, model.check(texts), strict=True))
    for size in (1, 17):
        some = Random(size).sample(texts, 120)
        for at in range(0, len(some), size):
            part = some[at : at + size]
            for text, verdict in zip(part, model.check(part), strict=True):
                assert abs(verdict.score - together[text].score) < 1


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("name", ["transformer", "cnn"])
def test_gpu_and_cpu_verdicts_agree(name):
    texts = [*sample_texts(), "", " ".join(sample_texts()[:60])]
    for cpu, gpu in zip(
        *(Moderator(name, device).check(texts) for device in ("cpu", "cuda")), strict=True
    ):
        assert abs(cpu.score - gpu.score) < 1
        margins = (cpu.score - 40) / 100, cpu.abusive - 0.6, cpu.categories["threat"] - 0.8
        assert cpu.flagged == gpu.flagged or min(map(abs, margins)) < 0.01


def test_the_cascade_gives_the_transformers_verdict_on_what_it_flags(moderator):
    texts = sample_texts()
    pairs = list(zip(moderator.check(texts), Moderator("cascade", "cpu").check(texts), strict=True))
    kept = [(full, quick) for full, quick in pairs if quick.flagged]
    assert len(kept) >= 0.9 * sum(full.flagged for full, _ in pairs) > 0
    assert all(abs(full.score - quick.score) < 1 and quick.spans for full, quick in kept)
    assert any(abs(full.score - quick.score) > 1 for full, quick in pairs), (
        "nothing was cleared early"
    )


def test_shipped_weights_keep_to_their_sizes():
    def size(path):
        return sum(file.stat().st_size for file in path.rglob("*.*"))

    assert size(stored.SHIPPED / "cnn") < 8_000_000
    assert size(stored.SHIPPED) < 40_000_000


@pytest.mark.parametrize("damaged", ["config.json", "vocabulary.model", "weights.safetensors"])
def test_a_damaged_folder_is_refused_by_name(damaged, tmp_path):
    copy = shutil.copytree(stored.SHIPPED / "cnn", tmp_path / "mine")
    (copy / damaged).write_bytes((copy / damaged).read_bytes()[:30])
    with pytest.raises(ModelError, match="mine is not a usable model"):
        Moderator(copy)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "bert"}, "unknown model"),
        ({"device": "tpu"}, "unknown device"),
        ({"device": "cuda:99"}, "no such GPU"),
    ],
)
def test_a_wrong_model_or_device_is_named(options, message):
    with pytest.raises(ModelError, match=message):
        Moderator(**options)


def test_running_out_of_memory_splits_the_batch():
    model, version = folder.load(stored.SHIPPED / "cnn")

    def small_gpu(network, inputs):
        if inputs[0].numel() > 300:
            raise torch.OutOfMemoryError

    texts, roomy = (
        sample_texts(),
        NetworkScorer(*folder.load(stored.SHIPPED / "cnn"), torch.device("cpu")),
    )
    model.network.register_forward_pre_hook(small_gpu)
    cramped = NetworkScorer(model, version, torch.device("cpu"))
    assert cramped.score(texts).logits == pytest.approx(roomy.score(texts).logits, abs=0.1)
