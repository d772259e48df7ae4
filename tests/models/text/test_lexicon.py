import pytest

from tamiz_models.errors import ModelError
from tamiz_models.text.lexicon import Lexicon
from tamiz_models.text.normaliser import normalise

LEXICON = Lexicon(
    ["ass", "Zorblax", "buy now", "廢物", "시발", "sb"], ["rat"], ["kick ass", "废物利用", "시발점"]
)


@pytest.mark.parametrize(
    ("text", "blocked"),
    [
        ("you ASS!", ["ASS"]),
        ("a classic assessment", []),
        ("a$$", ["ass"]),
        ("BUY\n  now", ["BUY now"]),
        ("z0rbl4x", ["z0rbl4x"]),
        ("my Galaxy A55", []),
        ("你这个废物啊", ["废物"]),
        ("你是sb吧 usb", ["sb"]),
        ("시발놈 다시발표", ["시발"]),
        ("we kick ass", []),
        ("we kick ass, you ass", ["ass"]),
        ("废物利用 시발점", []),
    ],
)
def test_blocked_terms_match_whole_normalised_words(text, blocked):
    plain = normalise(text)
    assert [plain[start:end] for start, end in LEXICON.find(plain).blocked] == blocked


@pytest.mark.parametrize("text", ["#zorblax", "z o r b l a x", "ｚｏｒｂｌａｘ", "zorrrrblax"])
def test_a_coined_term_is_found_in_disguise(text):
    assert LEXICON.find(normalise(text)).blocked


def test_suspect_terms_are_apart_from_blocked_ones():
    assert LEXICON.find("a rat, rather") == ([], [(2, 5)])


@pytest.mark.parametrize("term", ["", "\u200b", "https://example.org", "@someone"])
def test_a_term_that_would_match_every_link_or_nothing_is_refused(term):
    with pytest.raises(ModelError, match="can never match"):
        Lexicon([term], [], [])
