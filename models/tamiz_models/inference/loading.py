"""What `--model` and `--device` mean."""

from pathlib import Path

from tamiz_models import folder
from tamiz_models.errors import ModelError
from tamiz_models.inference.cascade import Cascade
from tamiz_models.inference.devices import choose_device
from tamiz_models.inference.scorer import NetworkScorer, Scorer


def load_scorer(model: str, device: str) -> Scorer:
    """A shipped model's name wins over a folder of that name, which is `./NAME`."""
    if model == "cascade":
        return Cascade(load_scorer("cnn", device), load_scorer("transformer", device))
    path = folder.SHIPPED / model if model in ("cnn", "transformer") else Path(model)
    if not path.is_dir():
        raise ModelError(
            f"unknown model {model!r}: use transformer, cascade, cnn or a model's folder"
        )
    chosen = choose_device(device)
    return NetworkScorer(*folder.load(path), chosen)
