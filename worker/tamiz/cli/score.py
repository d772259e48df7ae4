import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import typer

from tamiz.batching import batches
from tamiz.cli import options, terminal
from tamiz.errors import TamizError
from tamiz.ingest import messages
from tamiz.ingest.files import STANDARD_INPUT, read_rows
from tamiz.ingest.rows import Row
from tamiz.interpreter import settle
from tamiz.settings import load_settings
from tamiz.verdict import Verdict

_BATCH_SIZE = 4096
_PIPE_WAIT_S = 0.1


class _Text(NamedTuple):
    id: str
    text: str
    lang: str | None = None


def _texts(rows: Iterator[Row], bad_lines: list[int]) -> Iterator[_Text]:
    for ordinal, row in enumerate(rows, 1):
        if row.skipped or messages.is_deletion(row.fields):
            continue
        try:
            if row.problem:
                raise messages.Rejected(row.problem)
            name = messages.optional_id(row.fields.get("id")) or str(ordinal)
            yield _Text(name, messages.text_of(row.fields), messages.lang_of(row.fields))
        except messages.Rejected as error:
            bad_lines[:] = [row.line]
            terminal.warn(f"line {row.line}: {error}")


def _show(batch: list[_Text], verdicts: list[Verdict]) -> None:
    table = terminal.table("Id", "Score", "Level", "Reasons", "Lang", "Text")
    for (name, text, _), verdict in zip(batch, verdicts, strict=True):
        judged = f"{verdict.score:5.1f}", terminal.level(verdict.level), ", ".join(verdict.reasons)
        table.add_row(
            terminal.marked(name), *judged, verdict.lang, terminal.marked(text, verdict.spans)
        )
    terminal.out.print(table)


def _print(batch: list[_Text], verdicts: list[Verdict]) -> None:
    for each, verdict in zip(batch, verdicts, strict=True):
        terminal.print_json(msgspec.structs.replace(verdict, id=each.id))
    sys.stdout.flush()


def score(
    file: Annotated[
        Path | None,
        typer.Argument(help="JSON Lines, CSV, TSV or plain lines; else standard input."),
    ] = None,
    text: Annotated[
        list[str] | None, typer.Option(help="A text to score, instead of a file.")
    ] = None,
    model: options.Model = None,
    device: options.Device = None,
    format: options.Format = None,
    file_type: options.Type = None,
    encoding: options.Encoding = "utf-8",
    json: options.Json = False,
    config: options.Config = None,
) -> None:
    """Print a verdict for each text. Needs no broker or database."""
    settings = load_settings(config, model=model, device=device)
    source = settings.topic(format=format or "native")
    if text and file:
        raise TamizError("give a file or --text, not both")
    if not text and not file and sys.stdin.isatty():
        raise TamizError("give a file, --text, or texts on standard input")
    from tamiz.moderator import Moderator

    moderator = Moderator.from_settings(settings)
    bad_lines: list[int] = []
    texts = (
        (_Text(str(number), messages.storable(each)) for number, each in enumerate(text, 1))
        if text
        else _texts(read_rows(file or STANDARD_INPUT, file_type, encoding, source), bad_lines)
    )
    settle()

    def judge(batch: list[_Text], earlier: Future[None] | None) -> None:
        verdicts = moderator.check([each.text for each in batch], [each.lang for each in batch])
        if earlier:
            earlier.result()
        (_show if sys.stdout.isatty() and not json else _print)(batch, verdicts)

    # The model works on one batch while Python prepares the next.
    pool, earlier = ThreadPoolExecutor(2), None
    try:
        for batch in batches(texts, lambda each: len(each.text), _BATCH_SIZE, _PIPE_WAIT_S):
            latest = pool.submit(judge, batch, earlier)
            if earlier:
                earlier.result()
            earlier = latest
    except TamizError:  # the rows before a fault in the file are still printed
        pool.shutdown()
        raise
    if earlier:
        earlier.result()
    if bad_lines:
        raise typer.Exit(1)
