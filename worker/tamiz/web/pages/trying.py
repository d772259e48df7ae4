"""Try a sentence. Nothing is stored."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from tamiz.web.access import AsViewer
from tamiz.web.pages.explaining import reading
from tamiz.web.parameters import Text
from tamiz.web.rendering import page
from tamiz.web.service import Served

router = APIRouter(include_in_schema=False)
_LONGEST = 5000
# What a platform might tell the author before posting, as KOAS's demo does.
_WARNINGS = {
    "en": (
        "This message may hurt someone. Would you like to reword it?",
        "This message is abusive. It may be removed, and your account restricted.",
    ),
    "es": (
        "Este mensaje puede herir a alguien. ¿Quieres escribirlo de otra forma?",
        "Este mensaje es ofensivo. Puede ser eliminado y tu cuenta, restringida.",
    ),
    "it": (
        "Questo messaggio potrebbe ferire qualcuno. Vuoi riformularlo?",
        "Questo messaggio è offensivo. Potrebbe essere rimosso e il tuo account limitato.",
    ),
    "ko": (
        "누군가에게 상처를 줄 수 있는 표현입니다. 고쳐 쓰시겠어요?",
        "공격적인 메시지입니다. 삭제되거나 계정 이용이 제한될 수 있습니다.",
    ),
    "zh": (
        "这条消息可能会伤害到别人，要换个说法吗？",
        "这条消息含有攻击性内容，可能会被删除，账号也可能受到限制。",
    ),
}


@router.get("/try")
def blank(request: Request, _: AsViewer) -> Response:
    return page(request, "try.html", text="", longest=_LONGEST, verdict=None)


@router.post("/try")
async def tried(
    request: Request,
    _: AsViewer,
    service: Served,
    text: Annotated[Text, Form(max_length=2 * _LONGEST)] = "",
) -> Response:
    if not text.strip():
        return page(request, "try.html", text=text, longest=_LONGEST, verdict=None)
    (verdict,) = await service.scoring.check([text])
    lang = verdict.lang if verdict.lang in _WARNINGS else "en"
    return page(
        request,
        "try.html",
        text=text,
        longest=_LONGEST,
        verdict=verdict,
        reading=reading(text),
        policy=service.settings.policy,
        warnings=dict(zip(("moderate", "severe"), _WARNINGS[lang], strict=True)),
        warning_lang=lang,
    )
