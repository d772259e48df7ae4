import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tamiz.cli import options, terminal
from tamiz.errors import TamizError
from tamiz.ingest import messages
from tamiz.ingest.files import read_rows
from tamiz.ingest.rows import FileType, Row
from tamiz.settings import Settings, Topic
from tamiz_models.authorship.conllu import read_conllu
from tamiz_models.authorship.method import LEAD_CONFIDENCE, Classifier, Feature, Method
from tamiz_models.authorship.writing import Writing, writing
from tamiz_models.errors import ModelError

if TYPE_CHECKING:
    from tamiz_models.authorship.leads import Finding

MOST_MESSAGES_IN_A_FILE = 200_000
_DEFAULT = Method()
_NAMED_IN_A_WARNING = 5


def _conllu_lines(rows: Iterator[Row]) -> Iterator[str]:
    """Puts back the blank lines that `read_rows` skips, since they end sentences."""
    last = 0
    for row in rows:
        if row.problem:
            raise ModelError(f"line {row.line}: {row.problem}")
        yield from [""] * (row.line - last - 1)
        yield row.fields["text"]
        last = row.line


def _messages(
    path: Path, file_type: FileType | None, encoding: str, source: Topic, bad_files: set[Path]
) -> Iterator[tuple[str | None, Writing]]:
    if path.name.lower().removesuffix(".gz").endswith((".conllu", ".conll")):
        try:
            yield from read_conllu(_conllu_lines(read_rows(path, FileType.LINES, encoding)))
        except ModelError as error:
            raise TamizError(f"{path}, {error}") from error
        return
    for row in read_rows(path, file_type, encoding, source):
        if row.skipped or messages.is_deletion(row.fields):
            continue
        try:
            if row.problem:
                raise messages.Rejected(row.problem)
            text = messages.text_of(row.fields)
        except messages.Rejected as error:
            bad_files.add(path)
            terminal.warn(f"{path}, line {row.line}: {error}")
        else:
            yield messages.optional_id(row.fields.get("user_id")), writing(text)


def _by_writer(
    path: Path, found: Iterator[tuple[str | None, Writing]], anonymous: str | None = None
) -> dict[str, list[Writing]]:
    """A file in which no message has a user is all `anonymous`'s, if that is given."""
    written: dict[str, list[Writing]] = {}
    for count, (user_id, message) in enumerate(found, 1):
        if count > MOST_MESSAGES_IN_A_FILE:
            raise TamizError(f"{path} has more than {MOST_MESSAGES_IN_A_FILE:,} messages")
        written.setdefault((user_id or "").strip(), []).append(message)
    unsigned = written.pop("", [])
    if written and unsigned:
        terminal.warn(f"{path}: messages left out for having no user_id: {len(unsigned):,}")
    if written:
        return written
    if not unsigned:
        raise TamizError(f"{path} has no messages")
    if anonymous is None:
        raise TamizError(f"{path} does not say who wrote each message: give each a user_id")
    return {anonymous: unsigned}


def _show(findings: list["Finding"]) -> None:
    table = terminal.table("Account", "Messages", "Copied", "Finding", "Nearest", "Confidence")
    for each in findings:
        about = [each.account, str(each.messages), str(each.copied), each.outcome.replace("_", " ")]
        nearest = [(one.author, f"{one.confidence:.3f}") for one in each.ranking] or [("", "")]
        for candidate in nearest:
            table.add_row(*map(terminal.marked, (*about, *candidate)))
            about = [""] * len(about)
    terminal.out.print(table)
    terminal.out.print("A lead is a likeness of style for a person to look into, and not proof.")


def attribute(
    known: Annotated[
        Path, typer.Argument(help="Known authors' messages, each with its user_id; or a .conllu.")
    ],
    questioned: Annotated[
        Path, typer.Argument(help="New accounts' messages, or one account's; - for standard input.")
    ],
    features: Annotated[
        list[Feature] | None,
        typer.Option(help="Repeat to combine. Default: characters and shapes."),
    ] = None,
    size: Annotated[
        list[int] | None,
        typer.Option(help="Of the n-grams; repeat for several. Default: each feature set's own."),
    ] = None,
    profile_size: Annotated[
        int, typer.Option(help="How many of a feature set's commonest n-grams to keep.")
    ] = _DEFAULT.profile_size,
    classifier: Annotated[Classifier, typer.Option(help="What learns them.")] = _DEFAULT.classifier,
    parser: Annotated[
        str, typer.Option(help="The spaCy pipeline or folder, for tags and paths.")
    ] = "en_core_web_sm",
    confidence: Annotated[
        float, typer.Option(help="The least that makes a lead.")
    ] = LEAD_CONFIDENCE,
    top: Annotated[int, typer.Option(min=1, help="How many authors to list for an account.")] = 3,
    format: options.Format = None,
    file_type: options.Type = None,
    encoding: options.Encoding = "utf-8",
    json: options.Json = False,
) -> None:
    """Rank known authors for new accounts' messages. Gives leads, and flags no one."""
    method = Method(
        frozenset(features or _DEFAULT.features), classifier, frozenset(size or ()), profile_size
    )
    if not 0 < confidence < 1:
        raise TamizError("--confidence must be between 0 and 1")
    if known == questioned:
        raise TamizError("give two files: the known authors' messages, and the new accounts'")
    bad_files: set[Path] = set()
    reading = file_type, encoding, Settings().topic(format=format), bad_files
    authors = _by_writer(known, _messages(known, *reading))
    name = messages.storable(questioned.name)
    accounts = _by_writer(questioned, _messages(questioned, *reading), anonymous=name)
    from tamiz_models.authorship import leads

    if thin := sorted(authors.keys() - leads.comparable(authors).keys()):
        terminal.warn(
            f"known authors left out for having under {leads.FEWEST_KNOWN_MESSAGES} different"
            f" messages: {', '.join(thin[:_NAMED_IN_A_WARNING])}"
            + f" and {len(thin) - _NAMED_IN_A_WARNING:,} more"
            * (len(thin) > _NAMED_IN_A_WARNING)
        )
    parse: leads.Parser = list
    written = [*authors.values(), *accounts.values()]
    if method.needs_trees and not all(each.trees for own in written for each in own):
        if any(each.trees for own in written for each in own):
            raise TamizError("give both files in CoNLL-U or neither: two parsers' trees differ")
        from tamiz_models.authorship.parser import load_parser

        parse = load_parser(parser)
    findings = [
        replace(each, ranking=each.ranking[:top])
        for each in leads.find_leads(authors, accounts, method, confidence, parse)
    ]
    if any(each.copied > each.messages and each.account in authors for each in findings):
        terminal.warn(f"some accounts' messages are in {known} too: take them out of it")
    if sys.stdout.isatty() and not json:
        _show(findings)
    else:
        for finding in findings:
            terminal.print_json(finding)
    if bad_files:
        raise typer.Exit(1)
