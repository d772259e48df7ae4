"""Scoring over HTTP. Nothing is stored."""

from typing import Annotated, Self

from fastapi import APIRouter, Response
from pydantic import Field, model_validator

from tamiz.ingest.messages import lang_of
from tamiz.verdict import Verdict
from tamiz.web.access import AsScorer
from tamiz.web.api import answers
from tamiz.web.parameters import Name, Strict, Text
from tamiz.web.service import Served

MOST_TEXTS = 1000
router = APIRouter(prefix="/api/v1", tags=["Scoring"])


class OneText(Strict):
    text: Text
    lang: Name | None = None


class ManyTexts(Strict):
    texts: Annotated[list[Text], Field(max_length=MOST_TEXTS)]
    langs: Annotated[list[Name | None], Field(max_length=MOST_TEXTS)] | None = None

    @model_validator(mode="after")
    def _as_many(self) -> Self:
        if self.langs is not None and len(self.langs) != len(self.texts):
            raise ValueError("langs must be as long as texts")
        return self


@router.post("/score", responses=answers.gives(Verdict))
async def score(_: AsScorer, service: Served, body: OneText) -> Response:
    (verdict,) = await service.scoring.check([body.text], [lang_of({"lang": body.lang})])
    return answers.json(verdict)


@router.post("/score/batch", responses=answers.gives(list[Verdict]))
async def score_many(_: AsScorer, service: Served, body: ManyTexts) -> Response:
    """A verdict for each text, in order."""
    langs = [lang_of({"lang": lang}) for lang in body.langs or ()]
    return answers.json(await service.scoring.check(body.texts, langs))
