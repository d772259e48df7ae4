import json
from pathlib import Path
from random import Random

import pytest

from harness import sample_texts
from tamiz import Moderator
from tamiz.settings import Terms
from tamiz_models.training.disguises import DISGUISES, misspelt

CASES = [json.loads(line) for line in (Path(__file__).parents[1] / "data/cases.jsonl").open()]
KNOWN_MISSES = {1, 2}
"""Lines of the cases file that the default model gets wrong. The model card names their kinds."""
ABUSE = {
    "en": "You are a worthless idiot and everyone hates you.",
    "es": "Eres un imbécil de mierda y das asco.",
    "it": "Sei un coglione di merda, fai schifo.",
    "ko": "너는 진짜 쓰레기 같은 병신이야.",
    "zh": "你这个没用的废物，真是个傻逼。",
}


@pytest.fixture(scope="module")
def judged(moderator):
    texts = sample_texts()
    return list(zip(texts, moderator.check(texts), strict=True))


@pytest.mark.parametrize("line", [n for n in range(1, len(CASES) + 1) if n not in KNOWN_MISSES])
def test_cases(line, moderator):
    case = CASES[line - 1]
    assert moderator.check([case["text"]])[0].flagged == (case["expect"] == "flag"), case["kind"]


@pytest.mark.parametrize("name", ["moderator", "cnn"])
def test_abuse_is_flagged_and_explained_in_every_language(name, request):
    for lang, verdict in zip(
        ABUSE, request.getfixturevalue(name).check(ABUSE.values()), strict=True
    ):
        assert (verdict.lang, verdict.level, verdict.target) == (lang, "severe", "person")
        assert "insult" in verdict.reasons
        assert verdict.spans


def test_spans_point_into_the_original_text(moderator):
    text = "😀 <b>thanks</b> for nothing &amp; goodbye, you 1d10t"
    (verdict,) = moderator.check([text])
    assert [text[start:end] for start, end in verdict.spans] == ["1d10t"]


def test_only_flagged_verdicts_have_reasons_and_spans(judged):
    for text, verdict in judged:
        assert (
            verdict.flagged
            == (verdict.level != "ok")
            == bool(verdict.reasons)
            == bool(verdict.spans)
        )
        assert all(0 <= start < end <= len(text) for start, end in verdict.spans)
        assert sum(verdict.sentiment.values()) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    "disguise", [d for d in DISGUISES if d is not misspelt], ids=lambda d: d.__name__
)
def test_disguises_neither_hide_abuse_nor_invent_it(disguise, moderator, judged):
    rng = Random(0)
    flagged = [text for text, verdict in judged if verdict.flagged] * 3
    harmless = [text for text, verdict in judged if not verdict.flagged][:150]
    for texts, least, most in ((flagged, 0.93, 1), (harmless, 0, 0.03)):
        verdicts = moderator.check([disguise(text, rng) for text in texts])
        assert least <= sum(verdict.flagged for verdict in verdicts) / len(texts) <= most


def harmless_prose(judged, lang, rng, length=5000):
    sentences = [text for text, verdict in judged if verdict.lang == lang and verdict.abusive < 0.3]
    parts = []
    while sum(map(len, parts)) < length:
        parts.append(rng.choice(sentences).rstrip(".。") + ".")
    return parts


@pytest.mark.parametrize("lang", ABUSE)
def test_one_abusive_sentence_is_found_anywhere_in_a_long_harmless_text(lang, moderator, judged):
    rng = Random(0)
    parts = harmless_prose(judged, lang, rng)
    assert not moderator.check([" ".join(parts)])[0].flagged
    for at in (0, rng.randrange(len(parts)), len(parts)):
        text = " ".join([*parts[:at], ABUSE[lang], *parts[at:]])
        (verdict,) = moderator.check([text])
        start = text.index(ABUSE[lang])
        assert verdict.flagged
        assert any(start <= since < start + len(ABUSE[lang]) for since, _ in verdict.spans)


def test_past_the_limit_both_ends_are_scored_and_the_verdict_says_so(cnn):
    filler = "The train leaves at nine and the garden is in bloom. " * 1500
    texts = [
        ABUSE["en"] + filler * 2,
        filler * 2 + ABUSE["en"],
        filler + ABUSE["en"] + filler,
        filler + ABUSE["en"],
    ]
    verdicts = cnn.check(texts)
    assert [(v.flagged, v.truncated) for v in verdicts] == [
        (True, True),
        (True, True),
        (False, True),
        (True, False),
    ]
    assert any("idiot" in texts[1][start:end] for start, end in verdicts[1].spans)


@pytest.mark.parametrize(
    "text", ["", " \n", "😀😀", "@someone", "\x00\ud800", "\u200b", "https://example.org", "\uffff"]
)
def test_a_text_without_words_gets_a_harmless_verdict(text, moderator):
    assert moderator.check([text])[0].level == "ok"


def test_a_given_language_labels_the_verdict_and_changes_nothing_else(moderator):
    assert [each.lang for each in moderator.check(["有病", "馬鹿野郎です"])] == ["zh", "ja"]
    given, detected = moderator.check([ABUSE["es"]] * 2, ["fr", None])
    assert (given.lang, detected.lang, given.score) == ("fr", "es", detected.score)


def test_a_blocked_term_flags_a_harmless_text_and_marks_the_term():
    text = "we had a lovely ＺＯＲＢＬＡＸ today"
    (verdict,) = Moderator("cnn", lexicon=Terms(blocked=("zorblax",))).check([text])
    assert (verdict.level, verdict.reasons, verdict.spans) == (
        "moderate",
        ["blocked_term"],
        [(16, 23)],
    )


def test_an_allowed_term_does_not_cancel_the_models_flag():
    lexicon = Terms(blocked=("idiot",), allowed=("worthless idiot",))
    (verdict,) = Moderator("cnn", lexicon=lexicon).check([ABUSE["en"]])
    assert verdict.flagged
    assert "blocked_term" not in verdict.reasons


def test_with_suspects_only_the_model_reads_just_texts_with_a_listed_term():
    gated = Moderator("cnn", lexicon=Terms(suspect=("idiot",), suspects_only=True))
    unread, read = gated.check([ABUSE["es"], ABUSE["en"]])
    assert (unread.flagged, unread.model, unread.sentiment) == (False, "lexicon", None)
    assert read.flagged
    assert read.reasons[-1] == "suspect_term"


def test_what_is_not_a_list_of_texts_is_refused(cnn):
    assert cnn.check([]) == []
    with pytest.raises(TypeError, match="list of texts"):
        cnn.check("hello")
    with pytest.raises(TypeError, match=r"texts\[1\] is NoneType"):
        cnn.check(["hello", None])
