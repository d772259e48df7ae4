from random import Random

import msgspec
import pytest
from googleapiclient import discovery, errors

from tamiz.web.api import attributes

ALL = {name: {} for name in attributes.PRODUCTION}


@pytest.fixture
def analyze(site):
    with discovery.build(
        "commentanalyzer",
        "v1alpha1",
        developerKey=site.key("scorer"),
        discoveryServiceUrl=f"{site.url}/$discovery/rest?version=v1alpha1",
        static_discovery=False,
    ) as client:

        def ask(text, wanted=ALL, **more):
            body = {"comment": {"text": text}, "requestedAttributes": wanted} | more
            return client.comments().analyze(body=body).execute()

        yield ask


def test_googles_client_gets_the_six_attributes(analyze, cnn):
    text = "sei un idiota schifoso e nessuno ti sopporta"
    answer = analyze(text, languages=["en"], doNotStore=True, clientToken="t", sessionId="s")
    (verdict,) = cnn.check([text])
    values = {name: s["summaryScore"]["value"] for name, s in answer["attributeScores"].items()}
    assert values.keys() == ALL.keys()
    assert (values["TOXICITY"], values["INSULT"]) == (verdict.abusive, verdict.categories["insult"])
    assert values["SEVERE_TOXICITY"] < values["TOXICITY"] > 0.6
    assert [answer[key] for key in ("languages", "detectedLanguages", "clientToken")] == [
        ["en"],
        ["it"],
        "t",
    ]


def test_spans_are_sentences_in_utf16_and_a_threshold_leaves_scores_out(analyze):
    text = "Lovely day 🌞 today. You are a stupid idiot! 谢谢你。"
    spans = analyze(text, spanAnnotations=True)["attributeScores"]["TOXICITY"]["spanScores"]
    assert [(each["begin"], each["end"]) for each in spans] == [(0, 21), (21, 45), (45, 49)]
    wanted = {"TOXICITY": {"scoreThreshold": 0.5}, "THREAT_EXPERIMENTAL": {"scoreThreshold": 0.99}}
    scores = analyze(text, wanted, spanAnnotations=True)["attributeScores"]
    assert (list(scores), scores["TOXICITY"]["spanScores"]) == (["TOXICITY"], [spans[1]])


def test_errors_name_their_type_and_an_unknown_attribute_is_never_a_zero(analyze):
    for text, wanted, kind in (
        ("", ALL, "COMMENT_EMPTY"),
        ("한" * 7000, ALL, "COMMENT_TOO_LONG"),
        ("hi", {}, "NO_REQUESTED_ATTRIBUTES"),
        ("hi", {"FLIRTATION": {}}, "INVALID_REQUEST"),
        ("hi", {"TOXICITY": {"scoreType": "RAW"}}, "INVALID_REQUEST"),
        (5, ALL, "INVALID_REQUEST"),
    ):
        with pytest.raises(errors.HttpError) as caught:
            analyze(text, wanted)
        assert (caught.value.status_code, caught.value.error_details[0]["errorType"]) == (400, kind)
    dropped = analyze("hi", {"FLIRTATION": {}, "INSULT": {}}, dropUnsupportedAttributes=True)
    assert list(dropped["attributeScores"]) == ["INSULT"]


def test_sentences_cover_any_text():
    rng = Random(0)
    for _ in range(500):
        text = "".join(rng.choices('ab .!?\n。🌞"', k=rng.randint(1, 30)))
        parts = attributes.sentences(text)
        assert ("".join(parts), all(parts)) == (text, True)
        assert list(attributes.utf16_ranges(parts))[-1][1] == len(text) + text.count("🌞")


def test_an_attribute_whose_head_the_model_lacks_has_no_value(cnn):
    (verdict,) = cnn.check(["hello"])
    partial = msgspec.structs.replace(verdict, categories=verdict.categories | {"threat": None})
    assert [name for name in ALL if attributes.value(name, partial) is None] == [
        "SEVERE_TOXICITY",
        "THREAT",
    ]
