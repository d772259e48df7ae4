"""Google's Perspective API, so that its clients change only their URL and key."""

from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from tamiz.errors import BadRequest, NotFound
from tamiz.ingest import messages
from tamiz.verdict import Verdict
from tamiz.web.access import AsScorer
from tamiz.web.api import answers, attributes, discovery
from tamiz.web.failures import first_problem
from tamiz.web.parameters import Text
from tamiz.web.service import Served

MOST_TEXT_BYTES = 20 * 1024
_ERROR = "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"
router = APIRouter(include_in_schema=False)


class Refusal(BadRequest):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.details = [{"@type": _ERROR, "errorType": kind}]


class _Message(BaseModel):
    """As in Google's JSON, a field has two spellings. Those that change no score are ignored."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class _Comment(_Message):
    text: Text | None = None


class _Parameters(_Message):
    score_type: str | None = None
    score_threshold: Annotated[float, Field(allow_inf_nan=False)] | None = None


class _Analysis(_Message):
    comment: _Comment | None = None
    requested_attributes: Annotated[dict[Text, _Parameters | None], Field(max_length=64)] | None = (
        None
    )
    languages: list[Text] | Text | None = None
    span_annotations: bool | None = None
    drop_unsupported_attributes: bool | None = None
    client_token: Text | None = None


def _read(body: bytes) -> tuple[_Analysis, str]:
    try:
        asked = _Analysis.model_validate(messages.parse(body, most_bytes=len(body)))
    except messages.Rejected as error:
        raise Refusal("INVALID_REQUEST", f"The request is {error}") from None
    except ValidationError as error:
        raise Refusal("INVALID_REQUEST", first_problem(error.errors())) from None
    if not (text := asked.comment and asked.comment.text):
        raise Refusal("COMMENT_EMPTY", "Comment must be non-empty.")
    if len(text.encode()) > MOST_TEXT_BYTES:
        raise Refusal("COMMENT_TOO_LONG", f"Comment text is over {MOST_TEXT_BYTES} bytes.")
    if not asked.requested_attributes:
        raise Refusal("NO_REQUESTED_ATTRIBUTES", "No attribute was requested.")
    return asked, text


def _probability(value: float) -> dict[str, object]:
    return {"value": value, "type": "PROBABILITY"}


def _scores(
    name: str, least: float, whole: Verdict, parts: list[tuple[tuple[int, int], Verdict]]
) -> dict[str, object]:
    summary = attributes.value(name, whole)
    spans = [
        {"begin": begin, "end": end, "score": _probability(value)}
        for (begin, end), verdict in parts
        if (value := attributes.value(name, verdict)) is not None and value >= least
    ]
    scores: dict[str, object] = {"spanScores": spans} if spans else {}
    if summary is not None and summary >= least:
        scores["summaryScore"] = _probability(summary)
    return scores


@router.post("/v1alpha1/comments:analyze")
async def analyze(_: AsScorer, service: Served, request: Request) -> Response:
    asked, text = _read(await request.body())
    spans = attributes.sentences(text) if asked.span_annotations else [text]
    whole, *each = await service.reading_all.check([text, *spans] if spans[1:] else [text])
    parts = list(zip(attributes.utf16_ranges(spans), each or [whole], strict=True))
    by_attribute = {}
    for name, given in (asked.requested_attributes or {}).items():
        wanted = given or _Parameters()
        if wanted.score_type not in (None, "PROBABILITY", "SCORE_TYPE_UNSPECIFIED"):
            raise Refusal("INVALID_REQUEST", "The only score type is PROBABILITY.")
        if attributes.value(name, whole) is None and not asked.drop_unsupported_attributes:
            known = [it for it in attributes.PRODUCTION if attributes.value(it, whole) is not None]
            raise Refusal(
                "INVALID_REQUEST",
                f"Attribute {name[:64]} cannot be scored. These can: {', '.join(known)}.",
            )
        if scores := _scores(name, wanted.score_threshold or 0, whole, parts):
            by_attribute[name] = scores
    hints = [asked.languages] if isinstance(asked.languages, str) else asked.languages
    answer = {
        "attributeScores": by_attribute,
        "languages": hints or [whole.lang],
        "detectedLanguages": [whole.lang],
    }
    return answers.json(
        answer | ({"clientToken": asked.client_token} if asked.client_token else {})
    )


@router.options("/v1alpha1/comments:analyze", status_code=204)
async def preflight(_: AsScorer) -> None:
    """A browser asks this before it posts from another site, with the key of the URL."""


@router.get("/$discovery/rest")
async def discover(_: AsScorer, request: Request, version: str = "v1alpha1") -> dict[str, Any]:
    if version != "v1alpha1":
        raise NotFound("the only version is v1alpha1")
    return discovery.document(str(request.base_url))
