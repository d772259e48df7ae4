"""Showing users' text on a terminal as text."""

import re
import sys
from collections.abc import Sequence
from functools import cache

import msgspec
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_ACTS_ON_A_TERMINAL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LEVEL_STYLES = {"ok": "green", "moderate": "yellow", "severe": "bold red"}
_LONGEST_SHOWN = 300

out = Console(markup=False, emoji=False, highlight=False)
errors = Console(stderr=True, markup=False, emoji=False, highlight=False)


def harmless(text: str) -> str:
    """Character for character, so that spans still fit."""
    return _ACTS_ON_A_TERMINAL.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def marked(text: str, spans: Sequence[tuple[int, int]] = ()) -> Text:
    start = max(0, spans[0][0] - 40) if spans and spans[0][1] > _LONGEST_SHOWN else 0
    end = start + _LONGEST_SHOWN
    shown = Text(harmless(text[start:end]))
    for since, to in spans:
        if since < end:
            shown.stylize("bold red", since - start, min(to, end) - start)
    return Text("…" * (start > 0)) + shown + "…" * (len(text) > end)


def level(name: str) -> Text:
    return Text(name, _LEVEL_STYLES[name])


def table(*headings: str, title: str | None = None) -> Table:
    made = Table(
        title=title,
        title_justify="left",
        title_style="bold",
        box=box.SIMPLE_HEAD,
        collapse_padding=True,
    )
    for heading in headings:
        made.add_column(heading, overflow="fold", no_wrap=heading in ("Score", "Level", "Day"))
    return made


def print_json(value: object) -> None:
    """Control characters are escaped, in case it does reach a terminal."""
    line = msgspec.json.encode(value).decode()
    sys.stdout.buffer.write(
        _ACTS_ON_A_TERMINAL.sub(lambda found: f"\\u{ord(found[0]):04x}", line).encode() + b"\n"
    )


def warn(message: str) -> None:
    errors.print(f"tamiz: {harmless(message)}", soft_wrap=True)


@cache
def warn_once(message: str) -> None:
    warn(message)
