from pathlib import Path
from typing import Annotated

import typer
from rich.progress import track

from tamiz.cli import datasets, options, terminal
from tamiz.errors import TamizError
from tamiz.settings import load_settings

_TEXTS_AT_ONCE = 2048


def teach(
    file: Annotated[
        Path, typer.Argument(help="Texts, labelled or not: CSV, JSON Lines or Parquet.")
    ],
    out: Annotated[Path, typer.Option(help="The same rows, as .parquet, .jsonl or .csv.")],
    model: options.Model = None,
    device: options.Device = None,
    encoding: options.Encoding = "utf-8",
    config: options.Config = None,
) -> None:
    """Add a model's probabilities as teacher_* columns, for train to distil."""
    datasets.check_writable(out)
    settings = load_settings(config, model=model, device=device)
    rows, texts = [], []
    for place, fields in datasets.rows_of(file, encoding):
        rows.append(fields)
        texts.append(datasets.text_at(place, fields))
    if not rows:
        raise TamizError(f"{file} has no rows")
    import numpy as np

    from tamiz_models.evaluation.methods import predictor
    from tamiz_models.inference.devices import choose_device
    from tamiz_models.inference.outputs import probabilities_of
    from tamiz_models.training.labels import TEACHER_COLUMNS

    predict = predictor(settings.model, choose_device(settings.device))
    starts = track(
        range(0, len(texts), _TEXTS_AT_ONCE),
        "Teaching",
        console=terminal.errors,
        disable=not terminal.errors.is_terminal,
    )
    logits = np.vstack([predict(texts[at : at + _TEXTS_AT_ONCE]) for at in starts])
    # Another teacher's columns stay, for the heads that this one lacks.
    known = np.flatnonzero(~np.isnan(logits[0]))
    columns = [TEACHER_COLUMNS[column] for column in known]
    for row, shares in zip(rows, probabilities_of(logits.astype(float)).round(5), strict=True):
        row.update(zip(columns, shares[known].tolist(), strict=True))
    datasets.write_rows(rows, out)
    terminal.print_json({"rows": len(rows), "columns": columns})
