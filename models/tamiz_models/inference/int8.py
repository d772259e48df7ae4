"""The shipped architectures on a CPU: ONNX Runtime, int8 products, and no padding.

Only sequences of one length share a batch, so a result is the same whatever it is scored with.
"""

import platform
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from tamiz_models.inference.batching import MARKS, Outputs, alike, gather
from tamiz_models.stored import SCALE, Stored

NETWORKS = ("transformer", "cnn")
EMBEDDING = "embedding.weight"
_WINDOW = 128
_TOKENS = 768
"""In a batch: about what stays in a core's cache."""


def graph_file(network: str, *, unsigned: bool) -> Path:
    return Path(__file__).with_name("graphs") / f"{network}{'-unsigned' * unsigned}.onnx"


def can_run(model: Stored) -> bool:
    """Other options make another graph."""
    config = model.config
    shaped = config.network in NETWORKS and not config.options and config.window <= _WINDOW
    return shaped and EMBEDDING + SCALE in model.tensors


def signed_weights_overflow() -> bool:
    """Without VNNI, x86 adds pairs of products in 16 bits. Unsigned weights take a slower way."""
    features = Path("/proc/cpuinfo")
    has_vnni = features.exists() and "vnni" in features.read_text()
    return platform.machine() == "x86_64" and not has_vnni


def initialisers(model: Stored) -> dict[str, NDArray[Any]]:
    found = {name.replace(f"weight{SCALE}", "scale"): each for name, each in model.tensors.items()}
    if (scale := found.pop("position.scale", None)) is not None:
        found["position.weight"] = found["position.weight"] * scale.astype(np.float32)
    return {
        f"network.{name}": each for name, each in found.items() if not name.startswith("embedding")
    }


def _name_thread() -> None:
    """So that `top -H` tells the model's time from the rest."""
    with suppress(OSError):
        Path("/proc/thread-self/comm").write_text("model")


class Int8Runner:
    def __init__(self, model: Stored, threads: int, *, unsigned: bool) -> None:
        self._levels = model.tensors[EMBEDDING]
        self._scales = model.tensors[EMBEDDING + SCALE].astype(np.float32)
        if len(self._levels) != len(model.tokeniser):
            raise ValueError("its vocabulary and its embeddings differ in size")
        # A batch for each thread: sharing one between them would leave them waiting on each other.
        self._pool = ThreadPoolExecutor(threads, "model", _name_thread)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every shape
        options.log_severity_level = 4
        self._weights = {
            name: onnxruntime.OrtValue.ortvalue_from_numpy(each)
            for name, each in initialisers(model).items()
        }
        options.add_external_initializers(list(self._weights), list(self._weights.values()))
        try:
            self._session = onnxruntime.InferenceSession(
                graph_file(model.config.network, unsigned=unsigned).read_bytes(),
                options,
                ["CPUExecutionProvider"],
                disabled_optimizers=["SkipLayerNormFusion"],  # five times slower than its parts
            )
        except Exception as error:  # ONNX Runtime's have no base class of their own
            raise ValueError(f"its weights do not fit the network: {error}") from error

    def _run(self, ids: NDArray[np.int32]) -> list[NDArray[np.float32]]:
        """One call that lets go of the GIL: each return would wait for its turn at it."""
        inputs = {"ids": ids, "levels": self._levels, "scales": self._scales}
        outputs: list[NDArray[np.float32]] = self._session.run(None, inputs)
        return outputs

    def __call__(self, pieces: list[list[int]]) -> Outputs:
        by_length = defaultdict(list)
        for place, piece in enumerate(pieces):
            by_length[len(piece)].append(place)
        groups = [
            places[at : at + size]
            for length, places in sorted(by_length.items(), reverse=True)
            for size in [_TOKENS // (length + MARKS)]
            for at in range(0, len(places), size)
        ]
        batches = (alike([pieces[place] for place in group]) for group in groups)
        return gather(groups, (self._pool.map if len(groups) > 1 else map)(self._run, batches))
