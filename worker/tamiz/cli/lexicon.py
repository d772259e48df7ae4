from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from tamiz.cli import datasets, measuring, options, terminal
from tamiz.errors import TamizError
from tamiz.settings import Terms, load_settings

if TYPE_CHECKING:
    from tamiz_models.evaluation.terms import Term

Share = Annotated[float, typer.Option(min=0, max=1, help="The precision that this list needs.")]


def _show(title: str, terms: list["Term"], current: Terms) -> None:
    table = terminal.table("Term", "Hits", "Precision", "At least", "Now", "Proposed", title=title)
    for each in terms:
        now = (
            "blocked"
            if each.term in current.blocked
            else "suspect" * (each.term in current.suspect)
        )
        figures = f"{each.hits:,}", f"{each.precision:.3f}", f"{each.at_least:.3f}"
        table.add_row(terminal.marked(each.term), *figures, now, each.proposed or "")
    terminal.out.print(table)


def _revised(current: Terms, blocked: list[str], suspect: list[str], demoted: list[str]) -> Terms:
    """No term of the operator's is dropped: a demoted one becomes a suspect."""
    sure = dict.fromkeys(term for term in (*current.blocked, *blocked) if term not in demoted)
    unsure = dict.fromkeys(
        term for term in (*current.suspect, *demoted, *suspect) if term not in sure
    )
    return Terms(
        tuple(sure), tuple(unsure), current.allowed, current.suspects_only and bool(unsure)
    )


def lexicon(
    data: datasets.Data,
    candidates: Annotated[
        list[Path] | None, typer.Option(help="More terms to measure, one a line.")
    ] = None,
    min_hits: Annotated[int, typer.Option(min=1, help="Texts that a term must be in.")] = 5,
    blocked_from: Share = 0.9,
    suspect_from: Share = 0.5,
    top: Annotated[int, typer.Option(min=1, help="How many ranked terms to print.")] = 40,
    out: Annotated[
        Path | None, typer.Option(help="Write the revised lists to a new TOML file.")
    ] = None,
    column: datasets.Renames = None,
    encoding: options.Encoding = "utf-8",
    json: options.Json = False,
    config: options.Config = None,
) -> None:
    """Rank terms by hit precision, propose lists, and name blocked terms to demote."""
    if out:
        datasets.check_writable(out, (".toml",))
        if out.exists():
            raise TamizError(f"{out} exists and may hold other settings: name a new file")
    current = load_settings(config).lexicon
    examples = datasets.read_examples(data, encoding, column)
    offered = [
        datasets.text_at(*row).strip()
        for path in candidates or ()
        for row in datasets.rows_of(path, encoding)
    ]
    from tamiz_models.evaluation import terms

    bars = terms.Bars(min_hits, blocked_from, suspect_from)
    named = dict.fromkeys((*current.blocked, *current.suspect, *offered))
    ranking = terms.rank(examples, bars, named, current.allowed)
    blocked, suspect = ranking.proposed("blocked"), ranking.proposed("suspect")
    demote = terms.to_demote(ranking, current.blocked, bars)
    best = [each for each in ranking.terms if each.hits >= min_hits][:top]
    if ranking.abusive > ranking.rows / 2:
        terminal.warn("most rows are abusive, so terms look more precise than on ordinary traffic")
    if out:
        import tomli_w

        revised = _revised(current, blocked, suspect, [each.term for each in demote])
        with datasets.replacing(out) as partial:
            partial.write_text(
                tomli_w.dumps({"lexicon": msgspec.to_builtins(revised)}), encoding="utf-8"
            )
    if measuring.wants_tables(json):
        _show(f"{ranking.abusive:,} of {ranking.rows:,} texts are abusive", best, current)
        if demote:
            _show("Blocked terms to demote", demote, current)
        measuring.say(f"Proposed: {len(blocked):,} blocked and {len(suspect):,} suspect terms.")
    else:
        counts = {"rows": ranking.rows, "abusive": ranking.abusive}
        lists = {"blocked": blocked, "suspect": suspect, "demote": demote}
        terminal.print_json({**counts, "terms": best, **lists})
