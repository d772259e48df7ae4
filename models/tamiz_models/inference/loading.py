"""What `--model` and `--device` mean."""

from pathlib import Path

from tamiz_models import folder
from tamiz_models.errors import ModelError
from tamiz_models.inference.cascade import Cascade
from tamiz_models.inference.devices import choose_device
from tamiz_models.inference.scorer import NetworkScorer, Scorer


def find_folder(model: str) -> Path:
    """A shipped model's name wins over a folder of that name, which is `./NAME`."""
    path = folder.SHIPPED / model if model in ("cnn", "transformer") else Path(model)
    if not path.is_dir():
        raise ModelError(
            f"unknown model {model!r}: use transformer, cascade, cnn or a model's folder"
        )
    return path


def load_scorer(model: str, device: str) -> Scorer:
    if model == "cascade":
        return Cascade(load_scorer("cnn", device), load_scorer("transformer", device))
    path, chosen = find_folder(model), choose_device(device)
    return NetworkScorer(*folder.load(path), chosen)
