from random import Random

import numpy as np
import pytest
from scipy import sparse

from tamiz_models.authorship import classifier, leads
from tamiz_models.authorship.leads import Outcome, find_leads
from tamiz_models.authorship.method import Classifier, Feature, Method
from tamiz_models.authorship.resemblance import comparer
from tamiz_models.authorship.writing import Token, Writing, writing
from tamiz_models.errors import ModelError

WORDS = "see you at the game later we can meet for lunch today but it is too far from here"
HABITS = {
    "shouts": lambda words: " ".join(words).upper() + "!!!",
    "trails": lambda words: "... ".join(words) + "...",
    "formal": lambda words: " ".join(words).capitalize() + ".",
    "stranger": lambda words: "~ " + "_".join(word[::-1].title() for word in words) + " ^^ 77",
}


def written(habit, count, seed=0):
    rng = Random(f"{habit} {seed}")
    return [
        writing(HABITS[habit](rng.choices(WORDS.split(), k=rng.randint(5, 9))))
        for _ in range(count)
    ]


KNOWN = {habit: written(habit, 25) for habit in ("shouts", "trails", "formal")}
ACCOUNTS = {habit: written(habit, 15, seed=1) for habit in HABITS}


@pytest.mark.parametrize("learner", Classifier)
def test_a_returning_author_is_a_lead_and_a_stranger_is_none(learner):
    findings = list(find_leads(KNOWN, ACCOUNTS, Method(classifier=learner)))
    assert [each.lead for each in findings] == [*KNOWN, None]
    assert [each.outcome for each in findings] == [Outcome.LEAD] * 3 + [Outcome.NO_MATCH]
    for finding in findings:
        confidences = [each.confidence for each in finding.ranking]
        assert confidences == sorted(confidences, reverse=True)
        assert 0 <= min(confidences) <= sum(confidences) < 1


def test_two_authors_are_enough():
    known = {name: KNOWN[name] for name in ("shouts", "formal")}
    findings = find_leads(known, ACCOUNTS, Method())
    assert [each.lead for each in findings] == ["shouts", None, "formal", None]


def test_a_finding_depends_on_neither_the_order_of_authors_nor_other_accounts():
    together = list(find_leads(KNOWN, ACCOUNTS, Method()))
    alone = find_leads(dict(reversed(KNOWN.items())), {"trails": ACCOUNTS["trails"]}, Method())
    assert list(alone) == [together[1]]


def test_repeats_copies_and_scraps_are_too_little_text():
    accounts = {
        "repeats": ACCOUNTS["formal"][:4] * 10,
        "pastes": KNOWN["formal"],
        "scraps": [writing(f"ok {number}") for number in range(10)],
    }
    findings = list(find_leads(KNOWN, accounts, Method()))
    assert [(each.messages, each.copied) for each in findings] == [(4, 0), (0, 25), (10, 0)]
    assert {(each.outcome, each.lead, each.ranking) for each in findings} == {
        (Outcome.TOO_LITTLE_TEXT, None, ())
    }


def test_only_an_authors_last_messages_are_learnt():
    many = [writing(f"message {number}") for number in range(leads.MOST_MESSAGES + 7)]
    assert leads.comparable(KNOWN | {"many": many})["many"] == many[7:]


@pytest.mark.parametrize(
    ("known", "accounts", "complaint"),
    [
        ({"a": KNOWN["formal"], "b": KNOWN["shouts"][:19]}, ACCOUNTS, "1 of the 2 known authors"),
        (dict.fromkeys(map(str, range(101)), KNOWN["formal"]), ACCOUNTS, "the most is 100"),
        (KNOWN, dict.fromkeys(map(str, range(1001)), ()), "the most is 1,000"),
    ],
)
def test_too_few_or_too_many_are_refused(known, accounts, complaint):
    with pytest.raises(ModelError, match=complaint):
        list(find_leads(known, accounts, Method()))


@pytest.mark.parametrize("feature", [Feature.TAGS, Feature.PATHS])
def test_syntax_tells_apart_authors_who_spell_alike(feature):
    def parsed(tag, seed):
        tree = (Token("V", 0, "root"), Token(tag, 1, "obj"), Token("D", 2, tag))
        return [Writing(each.text, (tree,)) for each in written("formal", 20, seed)]

    known = {"a": parsed("a", 1), "b": parsed("b", 2)}
    accounts = {"a": parsed("a", 3), "b": parsed("b", 3)}
    findings = find_leads(known, accounts, Method(frozenset({feature})))
    assert [each.lead for each in findings] == ["a", "b"]


def test_features_that_no_message_has_are_named():
    with pytest.raises(ModelError, match="no n-grams of paths"):
        list(find_leads(KNOWN, ACCOUNTS, Method(frozenset({Feature.PATHS}))))


@pytest.mark.parametrize(("size", "columns"), [(2, [3, 0]), (9, [3, 0, 2])])
def test_a_profile_is_the_commonest_ngrams_that_occur(size, columns):
    counts = sparse.csr_matrix([[2, 0, 1, 1], [1, 0, 0, 4]])
    assert classifier.profile(counts, size).tolist() == columns


def test_held_out_scores_cannot_learn_authors_dealt_at_random():
    messages, authors = written("formal", 120), np.arange(120) % 2
    counts, _ = classifier.counter(messages, Method())
    halves = np.split(np.arange(120), 2)
    scores = classifier.held_out_scores(counts, authors, Method(), [halves, halves[::-1]])
    seen = classifier.fit(counts, authors, Method())(counts)
    assert np.mean(scores.argmax(1) == authors) < 0.65 < np.mean(seen.argmax(1) == authors)


@pytest.mark.parametrize("count", [5, 100])
def test_an_author_resembles_themselves_however_much_they_wrote(count):
    found = comparer(list(KNOWN.values()), Feature.SHAPES)(written("shouts", count, seed=2))
    assert found.cosine[0] > 0.95 > 0.5 > found.cosine[1]
    assert found.distance[0] < 0.05 < 0.5 < found.distance[1]
