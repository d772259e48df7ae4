"""Templates, and how they write figures and users' text. Jinja escapes all that they print."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from urllib.parse import urlencode

import jinja2
from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from tamiz.web import access

LANGUAGES = {"en": "English", "es": "Spanish", "it": "Italian", "ko": "Korean", "zh": "Chinese"}
_NOTHING = "–"
_UNITS = (("d", 86_400), ("h", 3600), ("min", 60))


def _number(value: float | None) -> str:
    return _NOTHING if value is None else f"{value:,.0f}"


def _percent(share: float | None) -> str:
    if share is None:
        return _NOTHING
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return _NOTHING
    name, size = next((unit for unit in _UNITS if seconds >= 2 * unit[1]), ("s", 1))
    return f"{max(seconds, 0) // size:.0f} {name}"


def _age(moment: datetime | None) -> str:
    return _duration(None if moment is None else (datetime.now(UTC) - moment).total_seconds())


def _pieces(text: str, spans: Sequence[tuple[int, int]]) -> Iterator[tuple[str, bool]]:
    """The text in parts, each with whether it is marked."""
    done = 0
    for start, end in spans:
        yield from ((text[done:start], False), (text[start:end], True))
        done = end
    yield text[done:], False


def link(path: str, **query: object) -> str:
    given = urlencode({key: value for key, value in query.items() if value not in (None, False)})
    return f"{path}?{given}" if given else path


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("tamiz.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {"link": link, "languages": LANGUAGES}
_templates.filters |= {
    "number": _number,
    "percent": _percent,
    "duration": _duration,
    "age": _age,
    "pieces": _pieces,
    "language": lambda code: LANGUAGES.get(code, "Unknown" if code == "und" else code),
    "words": lambda name: name.replace("_", " "),
    "sentence": lambda message: f"{message[:1].upper()}{message[1:]}.",
}


def page(request: Request, template: str, status: int = 200, **values: object) -> Response:
    common = {
        "me": getattr(request.state, "caller", None),
        "csrf": access.csrf_token(request),
        "path": request.scope["path"],
        "query": request.url.query,
    }
    return HTMLResponse(_templates.get_template(template).render(common | values), status)
