"""What `--model` and `--device` mean."""

import ctypes
import math
import os
from pathlib import Path

from tamiz_models import stored
from tamiz_models.errors import ModelError
from tamiz_models.inference import int8
from tamiz_models.inference.cascade import Cascade
from tamiz_models.inference.scorer import NetworkScorer, Scorer

_CPU_LIMIT = Path("/sys/fs/cgroup/cpu.max")


def find_folder(model: str) -> Path:
    """A shipped model's name wins over a folder of that name, which is `./NAME`."""
    path = stored.SHIPPED / model if model in ("cnn", "transformer") else Path(model)
    if not path.is_dir():
        raise ModelError(
            f"unknown model {model!r}: use transformer, cascade, cnn or a model's folder"
        )
    return path


def _has_cuda_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def _is_cpu(device: str) -> bool:
    """Asks torch only where there may be a GPU: importing it takes seconds and 300 MB."""
    if device == "cpu" or (device == "auto" and not _has_cuda_driver()):
        return True
    from tamiz_models.inference.devices import choose_device

    return choose_device(device).type == "cpu"


def cores() -> int:
    """A container sees all of its host's, whatever its limit."""
    seen = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = map(int, _CPU_LIMIT.read_text().split())
    except (OSError, ValueError):  # there is no limit
        return seen
    return min(seen, math.ceil(quota / period))


def load_scorer(model: str, device: str, threads: int = 0) -> Scorer:
    """With no `threads`, a CPU model uses all cores."""
    if model == "cascade":
        return Cascade(*(load_scorer(name, device, threads) for name in ("cnn", "transformer")))
    path = find_folder(model)
    on_cpu, read = _is_cpu(device), stored.read(path)
    with stored.blaming(path):
        if on_cpu and int8.can_run(read):
            unsigned = int8.signed_weights_overflow()
            return NetworkScorer(read, int8.Int8Runner(read, threads or cores(), unsigned=unsigned))
        from tamiz_models import folder
        from tamiz_models.inference import devices, padded

        chosen = devices.choose_device(device, threads)
        return NetworkScorer(read, padded.PaddedRunner(folder.rebuild(read), chosen))
