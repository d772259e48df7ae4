from collections import Counter
from random import Random

import pytest

from tamiz_models.authorship.method import Feature
from tamiz_models.authorship.ngrams import ngrams, paths, shape
from tamiz_models.authorship.writing import Token, Writing, distinct, writing

# The worked sentence of Castillo Velásquez et al., with the heads and relations of their figure 2.
SENTENCE = "No llores porque se terminó, sonríe porque te vas a ahorrar los regalos de Navidad."
HEADS = (2, 7, 5, 5, 2, 2, 0, 12, 12, 12, 12, 7, 14, 12, 14, 15, 7)
RELATIONS = "mod ao conj pass cc f sentence conj ci v s cd spec cd sp sn f"
TREE = tuple(Token("_", *each) for each in zip(HEADS, RELATIONS.split(), strict=True))


def table(entries):
    return Counter(tuple(entry.split()) for entry in entries.split(","))


def test_the_worked_sentence_has_the_papers_paths():
    assert Counter(paths(TREE)) == table(
        "ao mod, ao cc conj, ao cc pass, ao f, cd conj, cd ci, cd v, cd s, cd cd spec,"
        " cd cd sp sn, f"
    )


@pytest.mark.parametrize(
    ("size", "published"),
    [
        (
            2,
            "ao mod, ao cc, cc conj, ao cc, cc pass, ao f, cd conj, cd ci, cd v, cd s, cd cd,"
            " cd spec, cd cd, cd sp, sp sn",
        ),
        (3, "ao cc conj, ao cc pass, cd cd spec, cd cd sp, cd sp sn"),
        (4, "cd cd sp sn"),
    ],
)
def test_the_worked_sentence_has_the_papers_ngrams(size, published):
    assert Counter(ngrams(Writing(SENTENCE, (TREE,)), Feature.PATHS, [size])) == table(published)


@pytest.mark.parametrize("seed", range(20))
def test_paths_reach_every_leaf_and_cover_every_relation_but_the_roots(seed):
    rng = Random(seed)
    places = rng.sample(range(1, 31), 30)
    heads = {place: rng.choice(places[:at] or [0]) for at, place in enumerate(places)}
    found = list(paths(tuple(Token("_", heads[at], str(at)) for at in range(1, 31))))
    assert sorted(int(path[-1]) for path in found) == sorted(heads.keys() - set(heads.values()))
    assert {int(step) for path in found for step in path} == set(places[1:])
    for path in found:
        assert [heads[int(step)] for step in path] == [places[0], *map(int, path[:-1])]


def test_characters_and_tags_mark_where_a_message_or_sentence_ends():
    word = (Token("UH", 0, "root"),)
    message = Writing("Hi!", (word, word))
    assert ngrams(message, Feature.CHARACTERS, [2]) == ["\x02H", "Hi", "i!", "!\x03"]
    assert ngrams(message, Feature.TAGS, [3]) == [("\x02", "UH", "\x03")] * 2
    assert ngrams(message, Feature.PATHS) == []


def test_a_shape_keeps_habits_and_drops_words():
    assert shape("OK... Día 12  好的。:)") == "AA... Aa 0  x。:)"


def test_repeats_go_whatever_their_case_spacing_or_unicode_form():
    texts = ["Qué tal", " ", "que\u0301  TAL\r\n", "bien"]
    assert [each.text for each in distinct(map(writing, texts))] == ["Qué tal", "bien"]
