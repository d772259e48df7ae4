"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, get_args

from typer import Argument, Option

from tamiz import settings
from tamiz.ingest.dates import DateOrder
from tamiz.ingest.messages import storable
from tamiz.ingest.rows import FileType

Config = Annotated[Path | None, Option("--config", help="A TOML file of settings.")]
Model = Annotated[
    str | None, Option("--model", help="transformer (the default), cascade, cnn, or a folder.")
]
Device = Annotated[str | None, Option("--device", help="auto (the default), cpu, cuda or cuda:N.")]
Type = Annotated[
    FileType | None, Option("--file-type", help="If the name and first lines mislead.")
]
Encoding = Annotated[str, Option("--encoding", help="The file's encoding.")]
Dates = Annotated[
    DateOrder | None, Option("--date-order", help="How to read a date like 01/02/2026.")
]
Json = Annotated[bool, Option("--json", help="Print JSON on a terminal too.")]
Format = Annotated[
    str | None, Option("--format", help=f"The payloads': {', '.join(get_args(settings.Format))}.")
]
Port = Annotated[int | None, Option("--port", min=0, max=65_535, help="Default: 8080.")]
TopicName = Annotated[str | None, Option("--topic", help="Only this topic's.")]
User = Annotated[str, Argument(help="ID, or PLATFORM:ID.", callback=storable)]
