"""The curves of one head, as a picture."""

import io
from collections.abc import Mapping

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_recall_curve, roc_curve

from tamiz_models.metrics import THRESHOLDS, Answers, sweep

_PANELS = (
    ("ROC", "False positive rate", "Recall"),
    ("Precision and recall", "Recall", "Precision"),
    ("F1 by threshold", "Threshold", "F1"),
    ("Calibration", "Predicted", "Observed"),
)


def _draw(panels: list[Axes], name: str, answers: Answers) -> None:
    truth, scores = answers.truth, answers.scores
    precision, recall, _ = precision_recall_curve(truth, scores)
    observed, predicted = calibration_curve(truth, scores, n_bins=10, strategy="quantile")
    panels[0].plot(*roc_curve(truth, scores)[:2], label=name)
    panels[1].plot(recall, precision, drawstyle="steps-post")
    panels[2].plot(THRESHOLDS, np.array([each.f1 for each in sweep(truth, scores)], float))
    panels[3].plot(predicted, observed, marker=".")


def curves(answers: Mapping[str, Answers]) -> bytes | None:
    """An SVG with a line for each contender; None where the rows are all of one class."""
    drawn = {name: own for name, own in answers.items() if 0 < own.truth.sum() < len(own.truth)}
    if not drawn:
        return None
    with matplotlib.rc_context({"text.parse_math": False, "svg.fonttype": "none", "font.size": 9}):
        figure = Figure(figsize=(12, 3.6), layout="constrained")
        panels = list(figure.subplots(1, len(_PANELS)))
        for panel, (title, across, up) in zip(panels, _PANELS, strict=True):
            panel.set(title=title, xlabel=across, ylabel=up, xlim=(0, 1), ylim=(0, 1.02))
            panel.grid(alpha=0.25)
        for name, own in drawn.items():
            _draw(panels, name, own)
        for panel in (panels[0], panels[3]):
            panel.plot([0, 1], [0, 1], color="grey", linestyle=":")
        figure.legend(loc="outside lower center", ncols=4, frameon=False)
        picture = io.BytesIO()
        figure.savefig(picture, format="svg", metadata={"Date": None})
    return picture.getvalue()
