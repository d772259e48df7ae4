from contextlib import suppress
from random import Random

import pytest

from tamiz_models.authorship.conllu import read_conllu
from tamiz_models.authorship.ngrams import paths
from tamiz_models.authorship.writing import Token, writing
from tamiz_models.errors import ModelError

FILE = """\
# user_id = u1
# message_id = 1
# text = Ven al mar
1 Ven venir VERB _ _ 0 root _ _
2-3 al _ _ _ _ _ _ _ _
2 a a ADP _ _ 4 case _ _
3 el el DET _ _ 4 det _ _
3.1 ya ya ADV _ _ _ _ 1:advmod _
4 mar mar NOUN _ _ 1 obl _ _

# message_id = 1
1 Ya ya ADV RG _ 0 root _ SpaceAfter=No
2 ! ! PUNCT _ _ 1 punct _ _

1 Hola hola INTJ _ _ 0 root _ _


# user_id = u2
1 No no ADV _ _ 0 root _ _"""


def lines(text):
    return [line if "#" in line else line.replace(" ", "\t") for line in text.split("\n")]


def test_sentences_are_grouped_into_messages_under_their_writers():
    found = list(read_conllu(lines(FILE)))
    assert [(user, each.text) for user, each in found] == [
        ("u1", "Ven al mar Ya!"),
        ("u1", "Hola"),
        ("u2", "No"),
    ]
    first, second = found[0][1].trees
    assert list(paths(first)) == [("obl", "case"), ("obl", "det")]
    assert second == (Token("RG", 0, "root"), Token("PUNCT", 1, "punct"))


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("_ 1 obl", "_ 2 obl", "line 9: the heads .* form no tree"),
        ("_ 1 obl", "_ 9 obl", "line 9: the heads .* form no tree"),
        ("_ 1 obl", "_ _ obl", "line 9: the head is not a number"),
        ("4 mar mar", "4 mar", "line 9: CoNLL-U has 10 columns"),
        ("punct _ _\n\n", "punct _ _\n", "line 14: expected word 3"),
    ],
)
def test_a_broken_file_is_refused_by_its_line(old, new, complaint):
    with pytest.raises(ModelError, match=complaint):
        list(read_conllu(lines(FILE.replace(old, new))))


@pytest.mark.parametrize(("sentences", "words"), [(1, 1001), (501, 2)])
def test_an_endless_message_is_refused(sentences, words):
    chain = "".join(f"{at + 1} a a X _ _ {at} dep _ _\n" for at in range(words))
    with pytest.raises(ModelError, match="at most 1,000 words"):
        list(read_conllu(lines(f"# message_id = 1\n{chain}\n" * sentences)))


def test_a_damaged_file_is_refused_or_gives_trees_whose_paths_end():
    rng, read = Random(0), 0
    for _ in range(500):
        damaged = list(FILE)
        for at in rng.sample(range(len(FILE)), 2):
            damaged[at] = rng.choice("0123459²-._ #=\n")
        with suppress(ModelError):
            for _, message in read_conllu(lines("".join(damaged))):
                assert all(len(path) < len(tree) for tree in message.trees for path in paths(tree))
            read += 1
    assert 0 < read < 500


@pytest.fixture
def load_parser():
    pytest.importorskip("spacy", reason="needs the authorship extra")
    from tamiz_models.authorship.parser import load_parser

    return load_parser


def test_spacy_gives_a_tree_for_each_sentence(load_parser):
    pytest.importorskip("en_core_web_sm", reason="needs spaCy's en_core_web_sm")
    (message,) = load_parser("en_core_web_sm")([writing("Dogs bark.  She reads   the paper.")])
    assert message.text == "Dogs bark.  She reads   the paper."
    assert [token.tag for token in message.trees[1]] == ["PRP", "VBZ", "DT", "NN", "."]
    assert list(paths(message.trees[1])) == [("nsubj",), ("dobj", "det"), ("punct",)]


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("no_such_pipeline", "install one"),
        ("blank:zz", "language zz"),
        ("blank:en", "no dependency"),
    ],
)
def test_a_pipeline_that_cannot_parse_is_named(load_parser, name, complaint):
    with pytest.raises(ModelError, match=complaint):
        load_parser(name)
