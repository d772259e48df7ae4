"""The peer, `unitary/toxic-bert`: its model alone, with no broker, database or spans."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers

from tamiz_models import stored
from tamiz_models.inference.loading import cores

NAME = "unitary/toxic-bert"
TUNED_TOKENS = 128


def _rate(score, texts):
    score(texts[:8])
    start = time.perf_counter()
    score(texts)
    return len(texts) / (time.perf_counter() - start)


def _best(ways, trial, texts):
    """Chosen on some texts. The result times it on others."""
    return partial(_rate, max(ways, key=lambda way: _rate(way, trial)), texts)


def _load(random_weights):
    """The model, and a function from texts to token ids."""
    if not random_weights:
        tokeniser = transformers.AutoTokenizer.from_pretrained(NAME)
        model = transformers.AutoModelForSequenceClassification.from_pretrained(NAME)
        return model.eval(), lambda texts: tokeniser(texts, truncation=True)["input_ids"]
    # Our tokens are fewer than BERT's, which favours the peer.
    config, ours = transformers.BertConfig(num_labels=6), stored.read(stored.SHIPPED / "cnn")

    def encode(texts):
        return [
            [1, *(t % 30_000 + 1 for t in ids[:510]), 2] for ids in ours.tokeniser.encode(texts)
        ]

    return transformers.BertForSequenceClassification(config).eval(), encode


def _padded(rows):
    ids = np.zeros((len(rows), max(map(len, rows))), np.int64)
    for line, row in zip(ids, rows, strict=True):
        line[: len(row)] = row
    return ids, (ids > 0).astype(np.int64)


def _sorted_batches(rows, size):
    rows = sorted((row[:TUNED_TOKENS] for row in rows), key=len)
    return [_padded(rows[at : at + size]) for at in range(0, len(rows), size)]


def _as_detoxify(model, encode, size, texts):
    with torch.inference_mode():
        for at in range(0, len(texts), size):
            inputs = (
                torch.from_numpy(a).to(model.device) for a in _padded(encode(texts[at : at + size]))
            )
            model(*inputs).logits.sigmoid().cpu()


def _tuned_on_cpu(model, encode, texts):
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    def score(session, threads, size, texts):
        def run(batch):
            return session.run(None, dict(zip(("ids", "mask"), batch, strict=True)))

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(run, _sorted_batches(encode(texts), size)))

    with tempfile.TemporaryDirectory() as folder:
        exact, small = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        sizes = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
        example = tuple(map(torch.from_numpy, _padded([[1] * 9, [1] * 7, [1] * 4])))
        program = torch.onnx.export(
            model, example, input_names=["ids", "mask"], dynamic_shapes=[sizes] * 2, verbose=False
        )
        program.save(exact)
        quantize_dynamic(exact, small, op_types_to_quantize=["MatMul"])
        ways = []
        # It gets what helps Tamiz, too: a batch for each core, and one slow fusion turned off.
        for within, beside, off in ((cores(), 1, []), (1, cores(), ["SkipLayerNormFusion"])):
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = within
            session = onnxruntime.InferenceSession(small, options, disabled_optimizers=off)
            ways += [partial(score, session, beside, size) for size in (4, 16)]
    return _best(ways, texts[-300:], texts[:2000])


def _tuned_on_gpu(model, encode, texts):
    model, rows, rates = model.to(torch.bfloat16), encode(texts), []
    for size in (256, 1024):
        batches = [[torch.from_numpy(a).cuda() for a in b] for b in _sorted_batches(rows, size)]
        for _ in range(2):  # the first pass warms up
            torch.cuda.synchronize()
            start = time.perf_counter()
            with torch.inference_mode():
                for batch in batches:
                    model(*batch)
            torch.cuda.synchronize()
        rates.append(len(rows) / (time.perf_counter() - start))
    return max(rates)


def prepare(texts, device, random_weights):
    """Messages a second as Detoxify calls it, and a function that measures them tuned."""
    model, encode = _load(random_weights)
    model.to(device)
    sizes, count = ((1, 8), 200) if device == "cpu" else ((32, 128), 5000)
    ways = [partial(_as_detoxify, model, encode, size) for size in sizes]
    plain = _best(ways, texts[-count // 4 :], texts[:count])()
    if device == "cpu":
        return plain, _tuned_on_cpu(model, encode, texts)
    return plain, partial(_tuned_on_gpu, model, encode, texts)
