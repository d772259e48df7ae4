"""What `train` and `evaluate` share: the operator's settings as a comparison's, and its tables."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tamiz.cli import terminal
from tamiz.settings import Policy, Settings

if TYPE_CHECKING:
    from tamiz_models.evaluation.methods import Setting
    from tamiz_models.evaluation.tables import Results
    from tamiz_models.metrics import Judge

Passes = Annotated[
    float | None, typer.Option(min=0.001, help="Most passes over the data. Default: 3 to 5.")
]
Encoder = Annotated[
    str | None,
    typer.Option(help="The pretrained start: a Hugging Face name or a folder. Default: MiniLM."),
]
Seed = Annotated[int, typer.Option(min=0, max=2**31)]


def setting_of(settings: Settings, **recipe: Any) -> "Setting":
    from tamiz.embedded.sample import sample_rows
    from tamiz_models.evaluation.methods import Setting
    from tamiz_models.inference.devices import choose_device
    from tamiz_models.training.recipes import Recipe

    given = {name: value for name, value in recipe.items() if value is not None}
    return Setting(
        Recipe(ordinary=tuple(row.fields["text"] for row in sample_rows()), **given),
        choose_device(settings.device),
        settings.lexicon.blocked + settings.lexicon.suspect,
    )


def judge_of(policy: Policy) -> "Judge":
    import numpy as np

    from tamiz.policy import judge

    def flags(logits: Any) -> Any:
        judged = judge(logits, np.zeros(len(logits), bool), policy)
        return judged.by_model, judged.scores / 100

    return flags


def say(step: str) -> None:
    terminal.errors.print(terminal.harmless(step), soft_wrap=True)


def wants_tables(json: bool) -> bool:
    return sys.stdout.isatty() and not json


def show(results: "Results") -> None:
    from tamiz_models.evaluation import tables

    for head in tables.heads_in(results):
        for title, headings, rows in tables.tables_of(results, head):
            table = terminal.table(*headings, title=title)
            for row in rows:
                table.add_row(*map(terminal.marked, row))
            terminal.out.print(table)
