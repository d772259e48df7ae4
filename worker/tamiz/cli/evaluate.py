from pathlib import Path
from typing import Annotated

import typer

from tamiz.cli import datasets, measuring, options, terminal
from tamiz.errors import TamizError
from tamiz.settings import load_settings

_METHODS = (
    "To train and compare: a network, tfidf-svm, tfidf-lr, tfidf-mlp, embeddings-lr, per-label, "
    "tune:MODEL, vote:A,B,C or mean:A,B. Repeat it for more."
)


def evaluate(
    data: datasets.Data,
    model: Annotated[
        list[str] | None,
        typer.Option(help="A name or folder. Repeat it for more. Default: the current model."),
    ] = None,
    method: Annotated[list[str] | None, typer.Option(help=_METHODS)] = None,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Train methods by k-fold on the data.")
    ] = None,
    train: Annotated[
        list[Path] | None, typer.Option(help="Train methods on this file instead.")
    ] = None,
    held_out: Annotated[
        bool, typer.Option("--held-out", help="Only the texts that train holds out by default.")
    ] = False,
    report: Annotated[Path | None, typer.Option(help="Write an HTML report with plots.")] = None,
    encoder: measuring.Encoder = None,
    passes: measuring.Passes = None,
    seed: measuring.Seed = 0,
    column: datasets.Renames = None,
    encoding: options.Encoding = "utf-8",
    device: options.Device = None,
    json: options.Json = False,
    config: options.Config = None,
) -> None:
    """Compare models and methods on labelled rows, and suggest thresholds."""
    if sum(map(bool, (folds, train, held_out))) > 1:
        raise TamizError("give only one of --folds, --train and --held-out")
    if train and not method:
        raise TamizError("--train needs a --method to train")
    if report:
        datasets.check_writable(report, (".html",))
    settings = load_settings(config, device=device)
    examples = datasets.read_examples(data, encoding, column)
    from tamiz_models.evaluation import comparison
    from tamiz_models.training import splits

    source = datasets.read_examples(train, encoding, column) if train else folds
    if held_out:
        source, examples = splits.hold_out(examples)
    if not (examples := examples.where(examples.labelled)):
        raise TamizError("no row with a label is left to measure on; teacher columns do not count")
    compared = comparison.compare(
        examples,
        comparison.Contenders(model or ([] if method else [settings.model]), method or []),
        measuring.setting_of(settings, encoder=encoder, passes=passes, seed=seed),
        measuring.judge_of(settings.policy),
        source,
        lambda step: measuring.say(f"Measuring {step}"),
    )
    for name in (name for name, heads in compared.results.items() if not heads):
        terminal.warn(f"{name} has none of the heads that the data labels")
    if measuring.wants_tables(json):
        measuring.show(compared.results)
    else:
        terminal.print_json({"rows": len(examples), "results": compared.results})
    if report:
        from tamiz_models.evaluation.report import render

        how = f", by {folds} folds" if folds else ", the held-out part" * held_out
        page = render(compared, ", ".join(path.name for path in data) + how)
        with datasets.replacing(report) as partial:
            partial.write_text(page, encoding="utf-8", errors="replace")
