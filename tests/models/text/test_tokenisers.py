import json
from pathlib import Path
from random import Random

import pytest

import miniature
from harness import sample_texts
from tamiz_models import stored
from tamiz_models.config import Config
from tamiz_models.text import units
from tamiz_models.text.kinds import open_tokeniser
from tamiz_models.text.normaliser import normalise


def tokeniser(kind, terms=()):
    if kind == "subwords":
        vocabulary = (stored.SHIPPED / "cnn" / "vocabulary.model").read_bytes()
    elif kind == "encoder":
        vocabulary = Path(miniature.bert(), "tokenizer.json").read_bytes()
    else:
        vocabulary = json.dumps(["the", "a", "."]).encode()
    return open_tokeniser(Config(network="cnn", tokens=kind, terms=terms), vocabulary)


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("characters", "你好 Ab", "你 好 a b"),
        ("words", "我们喜欢北京, OK then", "我们 喜欢 北京 , ok then"),
        ("pinyin", "傻瓜 沙瓜 ok", "sha gua sha gua ok"),
        ("morphemes", "학교에서 밥을", "학교 에서 밥 을"),
    ],
)
def test_units(kind, text, expected):
    assert [unit for unit, _, _ in units.split(kind, text)] == expected.split()


@pytest.mark.parametrize("terms", [(), ("the", "idiot", "你")])
@pytest.mark.parametrize(
    "kind", ["subwords", "encoder", "characters", "words", "pinyin", "morphemes"]
)
def test_every_token_has_a_known_id_and_a_place_in_its_text(kind, terms):
    rng, tokens = Random(0), tokeniser(kind, terms)
    odd = ["".join(rng.choices("aİ 你𠮷〇가ㅋ🤡.'\u0301", k=rng.randrange(12))) for _ in range(40)]
    texts = [normalise(text) for text in rng.sample(sample_texts(), 40) + odd]
    for text, ids in zip(texts, tokens.encode(texts), strict=True):
        offsets = tokens.offsets(text)
        assert len(offsets) == len(ids)
        assert all(0 <= token < len(tokens) for token in ids)
        assert all(0 <= start <= end <= len(text) for start, end in offsets)


def test_a_marker_follows_each_whole_term():
    tokens = tokeniser("subwords", ("ass",))
    (ids,), marker = tokens.encode(["ass assume ass"]), len(tokens) - 1
    assert (ids.count(marker), ids[-1]) == (2, marker)
