from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer
from rich.progress import MofNCompleteColumn, Progress, TextColumn

from tamiz.cli import datasets, measuring, options, terminal
from tamiz.errors import TamizError
from tamiz.settings import load_settings
from tamiz_models.config import TokenKind

if TYPE_CHECKING:
    from tamiz_models.training import trainer

_NETWORKS = "transformer (the default), cnn, textcnn, rar, bilstm, ngram-cnn, cnn-lstm or encoder."


def _network_options(pairs: list[str]) -> dict[str, Any]:
    found = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise TamizError(f"--option {pair}: write NAME=VALUE, as in dropout=0.3")
        try:
            found[name] = msgspec.json.decode(value.lower())
        except msgspec.DecodeError:
            found[name] = value
    return found


def _check_out(out: Path, base: Path | None, overwrite: bool) -> None:
    if base and base.resolve() == out.resolve():
        raise TamizError("--out is the folder of --from: keep the old model to go back to")
    if out.exists() and not out.is_dir():
        raise TamizError(f"{out} is a file, and --out takes a folder")
    if (out / "config.json").exists() and not overwrite:
        raise TamizError(f"{out} already holds a model: choose another folder, or add --overwrite")


@contextmanager
def _progress() -> Iterator[Callable[["trainer.Progress"], None]]:
    columns = (
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        TextColumn("{task.fields[loss]}"),
    )
    with Progress(
        *columns,
        console=terminal.errors,
        speed_estimate_period=300,
        transient=True,
        disable=not terminal.errors.is_terminal,
    ) as bar:
        task = bar.add_task("Training", total=None, loss="")

        def advance(now: "trainer.Progress") -> None:
            bar.update(task, completed=now.rows, total=now.total, loss=f"loss {now.loss:.3f}")
            if now.held_out_loss is not None:
                measuring.say(
                    f"{now.rows:,} of {now.total:,} rows, held-out loss {now.held_out_loss:.3f}"
                )

        yield advance


def train(
    data: datasets.Data,
    out: Annotated[
        Path, typer.Option(help="The model's folder. A stopped run goes on from there.")
    ],
    base: Annotated[
        str | None, typer.Option("--from", help="Fine-tune transformer, cnn or a model's folder.")
    ] = None,
    network: Annotated[str | None, typer.Option(help=_NETWORKS)] = None,
    encoder: measuring.Encoder = None,
    option: Annotated[
        list[str] | None, typer.Option(help="NAME=VALUE for the network: gate_to_abuse=false.")
    ] = None,
    tokens: Annotated[TokenKind | None, typer.Option(help="Default: the network's own.")] = None,
    keep_end: Annotated[
        bool | None, typer.Option(help="Read only a long text's end, as textcnn does by default.")
    ] = None,
    lexicon_feature: Annotated[
        bool, typer.Option("--lexicon-feature", help="Let the network count lexicon matches.")
    ] = False,
    passes: measuring.Passes = None,
    rows: Annotated[
        int | None, typer.Option(min=1, help="Most rows to see, instead of --passes.")
    ] = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="Default: 32 to 192.")] = None,
    learning_rate: Annotated[
        float | None, typer.Option(min=1e-9, max=1, help="Default: the network's own.")
    ] = None,
    hold_out: Annotated[
        float | None,
        typer.Option(min=0, max=0.5, help="Share of texts to stop and calibrate by. Default: 0.1."),
    ] = None,
    validation: Annotated[
        Path | None, typer.Option(help="A file to stop and calibrate by, instead of --hold-out.")
    ] = None,
    patience: Annotated[
        int, typer.Option(min=0, help="Checks without a gain that end the run; 0 for never.")
    ] = 3,
    oversample: Annotated[bool, typer.Option(help="Draw rare classes more often.")] = True,
    augment: Annotated[bool, typer.Option(help="Disguise some rows, and join some.")] = True,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a model in --out.")
    ] = False,
    seed: measuring.Seed = 0,
    column: datasets.Renames = None,
    encoding: options.Encoding = "utf-8",
    device: options.Device = None,
    json: options.Json = False,
    config: options.Config = None,
) -> None:
    """Train or fine-tune a model, and write a folder that --model accepts."""
    if base and (network or encoder or option or tokens or lexicon_feature or keep_end is not None):
        raise TamizError("--from keeps that model's network and tokens: drop the options for them")
    if base == "cascade":
        raise TamizError("cascade is two models: fine-tune transformer or cnn")
    settings = load_settings(config, device=device)
    examples = datasets.read_examples(data, encoding, column)
    from tamiz_models.evaluation import comparison, terms
    from tamiz_models.inference.loading import find_folder, load_scorer
    from tamiz_models.training import splits, stopping, trainer

    setting = measuring.setting_of(
        settings,
        network=network,
        options=_network_options(option or []),
        tokens=tokens,
        keep_end=keep_end,
        encoder=encoder,
        base=find_folder(base) if base else None,
        passes=passes,
        rows=rows,
        batch_size=batch_size,
        learning_rate=learning_rate,
        oversample=oversample,
        augment=augment,
        patience=patience,
        seed=seed,
    )
    recipe = setting.recipe
    _check_out(out, recipe.base, overwrite)
    if validation:
        held = datasets.read_examples([validation], encoding, column)
        fitted = splits.without_copies(examples, held)
    else:
        fitted, held = splits.hold_out(examples, splits.HELD_OUT if hold_out is None else hold_out)
    if lexicon_feature:
        recipe = replace(recipe, terms=terms.for_feature(fitted, setting.terms))
    if (checked := len(stopping.to_check(held))) < stopping.FEWEST_HELD_OUT:
        terminal.warn(f"{checked} held-out texts are too few to stop early or calibrate by")
    for head in fitted.one_sided():
        terminal.warn(f"every row gives {head} the same answer, which is all that it can learn")
    try:
        with _progress() as advance:
            outcome = trainer.train(fitted, held, recipe, out, setting.device, advance)
    except OSError as error:
        raise TamizError(f"cannot write to {out}: {error.strerror}") from error

    # A folder named like a shipped model must not be taken for it.
    written = str(out.resolve())
    results = {}
    if len(held := held.where(held.labelled)):
        models = comparison.Contenders([base, written] if base else [written])
        found = comparison.compare(held, models, setting, measuring.judge_of(settings.policy))
        results = {
            "after" if name == written else "before": own for name, own in found.results.items()
        }
    version = load_scorer(written, str(setting.device)).version
    if measuring.wants_tables(json):
        measuring.show(results)
        measuring.say(f"Wrote {version} to {out}. The figures are of {len(held):,} held-out texts.")
    else:
        counts = {"model": version, "fitted": len(fitted), "held_out": len(held)}
        terminal.print_json(counts | outcome._asdict() | results)
