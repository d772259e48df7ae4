from collections.abc import Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.progress import MofNCompleteColumn, Progress, TextColumn

from tamiz.cli import options, terminal
from tamiz.errors import TamizError
from tamiz.ingest.files import read_rows
from tamiz.settings import load_settings

_PASSES = 3
_STEPS_BETWEEN_LINES = 100


class Network(StrEnum):
    TRANSFORMER = "transformer"
    CNN = "cnn"


def _rows(paths: Sequence[Path]) -> Iterator[dict[str, Any]]:
    from pyarrow import ArrowException, parquet

    for path in paths:
        if path.suffix.lower() == ".parquet":
            try:
                for part in parquet.ParquetFile(path).iter_batches():
                    yield from part.to_pylist()
            except (OSError, ArrowException) as error:
                raise TamizError(f"cannot read {path}: {error}") from error
        else:
            for row in read_rows(path):
                if row.problem:
                    raise TamizError(f"{path}, line {row.line}: {row.problem}")
                yield row.fields


def train(
    data: Annotated[list[Path], typer.Argument(help="Labelled rows: Parquet, JSON Lines or CSV.")],
    out: Annotated[
        Path, typer.Option(help="The model's folder. A stopped run goes on from there.")
    ],
    network: Network = Network.TRANSFORMER,
    rows: Annotated[
        int | None, typer.Option(min=1, help="Rows to see in all. Default: three passes.")
    ] = None,
    batch_size: Annotated[int, typer.Option(min=1)] = 192,
    learning_rate: Annotated[
        float | None, typer.Option(min=0, help="Default: the network's own.")
    ] = None,
    hold_out: Annotated[
        float, typer.Option(min=0, max=0.5, help="Share of texts kept to measure on.")
    ] = 0.02,
    encoder: Annotated[
        str | None, typer.Option(help="A folder with a copy of the pretrained MiniLM.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    device: options.Device = None,
    config: options.Config = None,
) -> None:
    """Train a model, and write a folder that --model accepts."""
    from tamiz_models.folder import Config
    from tamiz_models.inference.devices import choose_device
    from tamiz_models.inference.loading import load_scorer
    from tamiz_models.training import evaluation, examples, pretrained, trainer

    chosen = choose_device(load_settings(config, device=device).device)
    fitted, held = examples.from_rows(_rows(data)).split(hold_out)
    total = rows or _PASSES * len(fitted)
    recipe = trainer.Recipe(
        Config(network=network.value),
        total,
        batch_size,
        learning_rate,
        encoder or pretrained.ENCODER,
        seed,
    )
    columns = (
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        TextColumn("{task.fields[loss]}"),
    )
    with Progress(*columns, console=terminal.errors, speed_estimate_period=300) as progress:
        task = progress.add_task("Training", total=total, loss="")

        def advance(seen: int, loss: float) -> None:
            progress.update(task, completed=min(seen, total), loss=f"loss {loss:.3f}")
            if not terminal.errors.is_terminal and seen % (_STEPS_BETWEEN_LINES * batch_size) == 0:
                terminal.errors.print(f"{seen:,} of {total:,} rows, loss {loss:.3f}")

        try:
            trainer.train(fitted, recipe, out, chosen, advance)
        except OSError as error:
            raise TamizError(f"cannot write to {out}: {error.strerror}") from error
    scorer = load_scorer(str(out.resolve()), str(chosen))
    terminal.print_json(
        {
            "model": scorer.version,
            "held_out": len(held),
            "auc": evaluation.auc_by_head(scorer, held),
        }
    )
