import shutil
import subprocess
import sys
from random import Random

import pytest
import torch

from harness import sample_texts
from tamiz import Moderator
from tamiz_models import folder, stored
from tamiz_models.errors import ModelError
from tamiz_models.inference import int8, loading, windows
from tamiz_models.inference.batching import MARKS, by_length, pad
from tamiz_models.inference.padded import PaddedRunner


def sample_pieces(name):
    return stored.read(stored.SHIPPED / name).tokeniser.encode(sample_texts())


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
    texts = texts + [" ".join(texts[at : at + at % 17]) for at in range(60)]
    together = dict(zip(texts, model.check(texts), strict=True))
    for size in (1, 17):
        some = Random(size).sample(texts, 120)
        for at in range(0, len(some), size):
            part = some[at : at + size]
            for text, verdict in zip(part, model.check(part), strict=True):
                assert verdict.score == pytest.approx(together[text].score, abs=0.11)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("name", ["transformer", "cnn"])
def test_gpu_and_cpu_verdicts_agree(name):
    texts = [*sample_texts(), "", " ".join(sample_texts()[:60])]
    cpu, gpu = (Moderator(name, device).check(texts) for device in ("cpu", "cuda"))
    gaps = sorted(abs(ours.score - theirs.score) for ours, theirs in zip(cpu, gpu, strict=True))
    assert (gaps[len(gaps) * 98 // 100] < 1, gaps[-1] < 4) == (True, True)  # the CPU's is int8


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
    read, pieces = stored.read(stored.SHIPPED / "cnn"), sample_pieces("cnn")

    def small_gpu(network, inputs):
        if inputs[0].numel() > 300:
            raise torch.OutOfMemoryError

    roomy, cramped = folder.rebuild(read), folder.rebuild(read)
    cramped.network.register_forward_pre_hook(small_gpu)
    ours, theirs = (PaddedRunner(each, torch.device("cpu"))(pieces)[0] for each in (cramped, roomy))
    assert ours == pytest.approx(theirs, abs=0.1)


@pytest.mark.parametrize("name", int8.NETWORKS)
def test_each_graph_computes_what_its_torch_network_does_with_any_weights(name, tmp_path):
    model, generator = folder.load(stored.SHIPPED / name)[0], torch.Generator().manual_seed(0)
    for parameter in model.network.parameters():
        parameter.data *= 1 + 0.3 * torch.randn(parameter.shape, generator=generator)
    folder.save(model, tmp_path)
    read, pieces = stored.read(tmp_path), [[], *sample_pieces(name)[:60]]
    signed, unsigned = (int8.Int8Runner(read, 1, unsigned=u)(pieces) for u in (False, True))
    with torch.inference_mode():
        logits, salience = folder.rebuild(read).network.eval()(*map(torch.from_numpy, pad(pieces)))
    assert abs(unsigned[0] - logits.numpy()).mean() < 0.06
    assert unsigned[1][5] == pytest.approx(salience[5, : len(pieces[5]) + MARKS].numpy(), abs=0.3)
    assert int8.signed_weights_overflow() or (signed[0] == unsigned[0]).all()


def test_scoring_on_a_cpu_never_imports_torch():
    code = "import sys, tamiz; tamiz.Moderator('cascade', 'cpu').check(['hi']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert ("onnxruntime" in modules, "torch" in modules) == (True, False)


def test_weights_of_another_network_are_refused(tmp_path):
    copy = shutil.copytree(stored.SHIPPED / "cnn", tmp_path / "mine")
    shutil.copy(stored.SHIPPED / "transformer" / stored.CONFIG, copy)
    with pytest.raises(ModelError, match="mine is not a usable model"):
        Moderator(copy, "cpu")


def test_a_containers_cpu_limit_bounds_the_threads(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "_CPU_LIMIT", limit := tmp_path / "cpu.max")
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64))
    for content, expected in (("max 100000\n", 64), ("250000 100000\n", 3)):
        limit.write_text(content)
        assert loading.cores() == expected
