"""A comparison as one HTML file that needs no other and runs no script."""

import base64
from collections.abc import Iterator
from pathlib import Path

import jinja2
import numpy as np

from tamiz_models.evaluation import plots, tables
from tamiz_models.evaluation.comparison import Comparison
from tamiz_models.metrics import FLAGGED

_TEMPLATE = Path(__file__).with_name("report.html")
_MISTAKES_OF_A_KIND = 5
_LONGEST_SHOWN = 400


def _mistakes(comparison: Comparison, head: str) -> Iterator[tuple[str, str, float, str]]:
    """Each contender's most confident ones, which are often mistakes in the labels."""
    for name, heads in comparison.answers.items():
        if own := heads.get(head):
            for kind, wrong in (("false alarm", ~own.truth), ("missed", own.truth)):
                places = np.flatnonzero(wrong & (own.decided != own.truth))
                surest = places[np.argsort(-abs(own.scores[places] - own.truth[places]))]
                for at in surest[:_MISTAKES_OF_A_KIND]:
                    text = comparison.examples.texts[own.rows[at]]
                    yield name, kind, float(own.scores[at]), text[:_LONGEST_SHOWN]


def render(comparison: Comparison, subject: str) -> str:
    sections = []
    for head in tables.heads_in(comparison.results):
        answers = {name: own[head] for name, own in comparison.answers.items() if head in own}
        picture = None if head == FLAGGED else plots.curves(answers)
        sections.append(
            {
                "head": head,
                "tables": list(tables.tables_of(comparison.results, head)),
                "picture": picture and base64.b64encode(picture).decode(),
                "mistakes": list(_mistakes(comparison, head)),
            }
        )
    template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(
        _TEMPLATE.read_text(encoding="utf-8")
    )
    return template.render(subject=subject, rows=len(comparison.examples), sections=sections)
