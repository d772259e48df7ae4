"""Files of labelled rows, for the commands that train and measure."""

import csv
import gzip
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

from tamiz import spreadsheets
from tamiz.errors import TamizError
from tamiz.ingest import columns, messages
from tamiz.ingest.files import read_rows
from tamiz.ingest.rows import FileType

if TYPE_CHECKING:
    from tamiz_models.training.examples import Examples

Data = Annotated[list[Path], typer.Argument(help="Labelled rows: CSV, JSON Lines or Parquet.")]
Renames = Annotated[
    list[str] | None,
    typer.Option("--column", help="LABEL=COLUMN, where a column has another name: abusive=toxic."),
]
Fields = dict[str, Any]


def _parquet(path: Path) -> Iterator[tuple[str, Fields]]:
    from pyarrow import ArrowException, parquet

    try:
        file = parquet.ParquetFile(path)
        names = columns.canonical(file.schema_arrow.names)
        rows = (row for part in file.iter_batches() for row in part.to_pylist())
        for number, row in enumerate(rows, 1):
            yield f"{path}, row {number}", dict(zip(names, row.values(), strict=False))
    except (OSError, ArrowException) as error:
        raise TamizError(f"cannot read {path}: {' '.join(str(error).split())}") from error


def rows_of(path: Path, encoding: str) -> Iterator[tuple[str, Fields]]:
    """Each row's place, for messages, and its fields."""
    if path.suffix.lower() == ".parquet":
        yield from _parquet(path)
        return
    for row in read_rows(path, encoding=encoding):
        place, text = f"{path}, line {row.line}", row.fields.get("text", "")
        if row.problem:
            raise TamizError(f"{place}: {row.problem}")
        if row.type is FileType.CSV and text:
            row.fields["text"] = spreadsheets.unguarded(text)
        yield place, row.fields


def text_at(place: str, fields: Fields) -> str:
    try:
        return messages.text_of(fields)
    except messages.Rejected as error:
        raise TamizError(f"{place}: {error}") from error


def _renaming(renames: Iterable[str]) -> dict[str, str]:
    from tamiz_models.training.labels import COLUMNS

    sources = {}
    for rename in renames:
        label, _, column = rename.partition("=")
        if label not in COLUMNS or not column:
            raise TamizError(f"--column {rename}: write LABEL=COLUMN, as in abusive=toxic")
        (sources[label],) = columns.canonical([column])
    return sources


def read_examples(paths: Sequence[Path], encoding: str, renames: list[str] | None) -> "Examples":
    from tamiz_models.training.examples import BadRow, from_rows

    sources, place = _renaming(renames or ()), ""

    def rows() -> Iterator[Fields]:
        nonlocal place
        unseen = set(sources.values())
        for path in paths:
            for place, fields in rows_of(path, encoding):
                unseen -= fields.keys()
                yield {
                    **fields,
                    **{label: fields[name] for label, name in sources.items() if name in fields},
                    "text": text_at(place, fields),
                    "lang": messages.lang_of(fields),
                }
        if not place:
            raise TamizError(f"{paths[0]} has no rows")
        if unseen:
            raise TamizError(f"--column names {min(unseen)}, which the data lacks")

    try:
        return from_rows(rows())
    except BadRow as error:
        raise TamizError(f"{place}: {error.problem}") from error


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return msgspec.json.encode(value).decode()
    return spreadsheets.guarded(value) if isinstance(value, str) else value


def _write_csv(rows: Sequence[Fields], names: Sequence[str], path: Path) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        table = csv.writer(file)
        table.writerow(map(_cell, names))
        table.writerows([_cell(row.get(name)) for name in names] for row in rows)


def _write_parquet(rows: Sequence[Fields], names: Sequence[str], path: Path) -> None:
    import pyarrow
    from pyarrow import parquet

    def column(values: list[Any]) -> Any:
        try:
            return pyarrow.array(values)
        except (pyarrow.ArrowException, OverflowError):  # as when only some ids are numbers
            return pyarrow.array([value if value is None else str(value) for value in values])

    table = pyarrow.table({name: column([row.get(name) for row in rows]) for name in names})
    parquet.write_table(table, path)


def _write_lines(rows: Sequence[Fields], names: Sequence[str], path: Path) -> None:
    lines = msgspec.json.Encoder().encode_lines(rows)
    path.write_bytes(gzip.compress(lines) if path.suffix.lower() == ".gz" else lines)


_WRITERS: Mapping[str, Any] = {
    ".csv": _write_csv,
    ".parquet": _write_parquet,
    ".jsonl": _write_lines,
    ".jsonl.gz": _write_lines,
}


def check_writable(path: Path, endings: Iterable[str] = _WRITERS) -> None:
    """Before the work, so that none is lost."""
    if not path.name.lower().endswith(tuple(endings)):
        raise TamizError(f"{path} must end in {' or '.join(endings)}")
    if not path.parent.is_dir():
        raise TamizError(f"cannot write {path}: there is no such folder")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Where to write, so that `path` gets all of it or nothing: it may be the input."""
    partial = path.with_name(f".partial-{path.name}")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        raise TamizError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        partial.unlink(missing_ok=True)


def write_rows(rows: Sequence[Fields], path: Path) -> None:
    write = next(each for ending, each in _WRITERS.items() if path.name.lower().endswith(ending))
    with replacing(path) as partial:
        write(rows, list(dict.fromkeys(name for row in rows for name in row)), partial)
