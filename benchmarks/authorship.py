"""The figures of docs/authorship.md: python benchmarks/authorship.py DATA_FOLDER [SECTION...]

The folder holds sets/nus-sms-en and sets/nus-sms-zh. Prints Markdown tables. Another benchmark can
call `accuracy(Corpus(folder), authors=3)`, or a section, which returns its headings and rows.

English authors with 100 messages or more are only ever measured. Whatever is fitted or chosen
uses the other English authors, and the Chinese ones.
"""

import argparse
import gzip
import json
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from random import Random
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.model_selection import StratifiedKFold

from tamiz_models.authorship import classifier, confidence
from tamiz_models.authorship.leads import Outcome, find_leads
from tamiz_models.authorship.method import Classifier, Feature, Method
from tamiz_models.authorship.writing import wording, writing
from tamiz_models.errors import ModelError

DRAWS, MESSAGES, FOLDS = 20, 100, 10
DEFAULT = Method()
PATHS = frozenset({Feature.PATHS})
MOST_FALSE_LEADS = 0.05


def read_authors(folder, name):
    """Each author's messages in the file's order. Of a text that recurs, the first stays."""
    authors, seen = defaultdict(list), {""}
    with gzip.open(Path(folder, "sets", name, "all.jsonl.gz"), "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            message = writing(row["text"])
            if wording(message) not in seen:
                seen.add(wording(message))
                authors[row["author"]].append(message)
    return list(authors.values())


class Corpus:
    def __init__(self, folder, parser="en_core_web_sm"):
        self._folder, self._parser, self._parsed = folder, parser, {}
        english = read_authors(folder, "nus-sms-en")
        self.measured = [own for own in english if len(own) >= MESSAGES]
        self.spare = [own for own in english if len(own) < MESSAGES]

    @cached_property
    def chinese(self):
        return read_authors(self._folder, "nus-sms-zh")

    @cached_property
    def _parse(self):
        from tamiz_models.authorship.parser import load_parser

        return load_parser(self._parser)

    def parse(self, messages):
        new = [each for each in messages if each.text not in self._parsed]
        self._parsed |= {each.text: each for each in self._parse(new)}
        return [self._parsed[each.text] for each in messages]


def accuracies(corpus, authors, method=DEFAULT):
    """For each draw, the share of single messages given to their author in cross-validation."""
    found = []
    for seed in range(DRAWS):
        rng = Random(seed)
        drawn = [rng.sample(own, MESSAGES) for own in rng.sample(corpus.measured, authors)]
        messages = [each for own in drawn for each in own]
        labels = np.repeat(np.arange(authors), MESSAGES)
        counts, _ = classifier.counter(
            corpus.parse(messages) if method.needs_trees else messages, method
        )
        folds = StratifiedKFold(FOLDS).split(labels, labels)
        scores = classifier.held_out_scores(counts, labels, method, folds)
        found.append(float(np.mean(scores.argmax(axis=1) == labels)))
    return found


def accuracy(corpus, authors, method=DEFAULT):
    return fmean(accuracies(corpus, authors, method))


def headline(corpus):
    rows = []
    for authors in (3, 6):
        found = accuracies(corpus, authors)
        rows.append((authors, fmean(found), stdev(found) / DRAWS**0.5, min(found), max(found)))
    return ("Authors", "Accuracy", "Standard error", "Worst draw", "Best draw"), rows


def _by_classifier(corpus, features, **settings):
    return [
        accuracy(corpus, authors, Method(features, learner, **settings))
        for authors in (3, 6)
        for learner in Classifier
    ]


_BY_CLASSIFIER = [f"{learner}, {authors}" for authors in (3, 6) for learner in Classifier]


def feature_sets(corpus):
    sets = [*({each} for each in Feature), DEFAULT.features, set(Feature)]
    rows = [(" + ".join(sorted(each)), *_by_classifier(corpus, frozenset(each))) for each in sets]
    return ("Features", *_BY_CLASSIFIER), rows


def profiles(corpus):
    """The paper's grid."""
    rows = [
        (size, kept, *_by_classifier(corpus, PATHS, sizes=frozenset({size}), profile_size=kept))
        for size in (2, 3, 4)
        for kept in (15, 30, 60, 90)
    ]
    return ("N-gram", "Profile", *_BY_CLASSIFIER), rows


class Case(NamedTuple):
    known: list
    accounts: list
    """Each known author's last messages, in the same order, and then as many strangers'."""


def draw_case(rng, pool, authors, known, questioned):
    """An author's known messages are a stretch from before the questioned ones."""
    enough = [number for number, own in enumerate(pool) if len(own) >= known + questioned]
    chosen = rng.sample(enough, authors)
    others = [at for at, own in enumerate(pool) if len(own) >= questioned and at not in chosen]
    starts = {at: rng.randint(0, len(pool[at]) - known - questioned) for at in chosen}
    return Case(
        [pool[at][start : start + known] for at, start in starts.items()],
        [pool[at][-questioned:] for at in chosen + rng.sample(others, authors)],
    )


def _findings(corpus, authors, questioned, method=DEFAULT):
    """Each finding, and the account's true author; None for a stranger."""
    for seed in range(DRAWS):
        case = draw_case(Random(seed), corpus.measured, authors, MESSAGES, questioned)
        known, accounts = ({str(at): own for at, own in enumerate(side)} for side in case)
        parse = corpus.parse if method.needs_trees else list
        for finding in find_leads(known, accounts, method, parse=parse):
            yield finding, finding.account if finding.account in known else None


def _rates(findings):
    findings = list(findings)
    returning = [(each, author) for each, author in findings if author]
    return (
        fmean(bool(each.ranking) and each.ranking[0].author == true for each, true in returning),
        fmean(each.lead == true for each, true in returning),
        fmean(each.lead not in (None, true) for each, true in returning),
        fmean(each.outcome is Outcome.LEAD for each, true in findings if not true),
    )


_RATES = ("Ranked first", "Right lead", "Wrong lead", "Lead on a stranger")
_SETTINGS = [(authors, questioned) for authors in (3, 6, 20) for questioned in (5, 20, 50)]


def leads(corpus):
    rows = [(*setting, *_rates(_findings(corpus, *setting))) for setting in _SETTINGS]
    return ("Known authors", "Messages", *_RATES), rows


def other_methods(corpus):
    """The confidence is fitted for the default method alone."""
    methods = {
        "bayes": Method(classifier=Classifier.BAYES),
        "tree": Method(classifier=Classifier.TREE),
        "tags": Method(frozenset({Feature.TAGS})),
        "paths": Method(PATHS),
    }
    rows = [(name, *_rates(_findings(corpus, 6, 20, each))) for name, each in methods.items()]
    return ("Method", *_RATES), rows


def calibration(corpus):
    bands = defaultdict(list)
    for setting in _SETTINGS:
        for finding, true in _findings(corpus, *setting):
            for first in finding.ranking[:1]:
                bands[int(first.confidence * 5)].append((first.confidence, first.author == true))
    rows = [
        (f"{band / 5:.1f} to {(band + 1) / 5:.1f}", len(found), *np.mean(found, axis=0))
        for band, found in sorted(bands.items())
    ]
    return ("First author's confidence", "Accounts", "Mean confidence", "Right"), rows


def _trials(corpus):
    """Signals, and the row of the true author. A stranger's is the one past the last."""
    plans = [
        *((corpus.spare, authors, known, 20) for authors in (2, 3, 6, 15) for known in (20, 40)),
        *((corpus.chinese, authors, known, 40) for authors in (3, 6, 20) for known in (30, 80)),
        *((corpus.chinese, authors, 200, 100) for authors in (3, 10)),
    ]
    for number, (pool, authors, known, questioned) in enumerate(plans):
        for seed in range(90 // authors):
            case = draw_case(Random(f"{number} {seed}"), pool, authors, known, questioned)
            examine = confidence.study(case.known, DEFAULT)
            for at, messages in enumerate(case.accounts):
                for size in (questioned // 4, questioned):
                    yield examine(messages[-size:]), min(at, authors)


def weights(corpus):
    """Fits `confidence.WEIGHTS` by maximum likelihood, and then `LEAD_CONFIDENCE`."""
    trials = list(_trials(corpus))

    def surprise(values):
        return -fmean(np.log(confidence.chances(signals, values)[true]) for signals, true in trials)

    fitted = minimize(surprise, np.zeros(len(confidence.WEIGHTS))).x
    strangers = [
        confidence.chances(signals, fitted)[:-1].max()
        for signals, true in trials
        if true == len(signals)
    ]
    least = np.ceil(20 * np.quantile(strangers, 1 - MOST_FALSE_LEADS)) / 20
    rows = [*zip(confidence.WEIGHTS, fitted, strict=True), ("lead confidence", least)]
    return ("Constant", "Value"), rows


SECTIONS = {
    section.__name__: section
    for section in (headline, feature_sets, profiles, leads, other_methods, calibration, weights)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; default: all")
    parser.add_argument("--parser", default="en_core_web_sm", help="spaCy's pipeline or folder")
    given = parser.parse_args()
    if unknown := set(given.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    try:
        corpus = Corpus(given.folder, given.parser)
        for name in given.sections or SECTIONS:
            headings, rows = SECTIONS[name](corpus)
            print(f"## {name}\n")
            for row in (headings, ["---"] * len(headings), *rows):
                cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
                print(f"| {' | '.join(cells)} |")
            print(flush=True)
    except (OSError, ModelError, ModuleNotFoundError) as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
