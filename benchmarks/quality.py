"""What the scorecard does not measure: python benchmarks/quality.py DATA_FOLDER [SECTION...]

The folder holds scorecard.jsonl.gz, stream.jsonl.gz and sets/. Prints Markdown tables.
"""

import gzip
import json
import sys
from collections import defaultdict
from functools import cache
from itertools import compress
from pathlib import Path
from random import Random
from statistics import fmean

import numpy as np
import torch

from tamiz import Moderator
from tamiz.policy import judge
from tamiz.settings import Policy, Terms
from tamiz_models import folder, stored
from tamiz_models.inference.batching import by_length, gather, pad
from tamiz_models.inference.loading import load_scorer
from tamiz_models.inference.scorer import NetworkScorer
from tamiz_models.text import language
from tamiz_models.text.normaliser import normalise
from tamiz_models.training.disguises import DISGUISES

LANGUAGES = ("en", "es", "it", "ko", "zh")
IDENTITIES = (
    *(
        "lesbian",
        "gay",
        "bisexual",
        "transgender",
        "queer",
        "homosexual",
        "straight",
        "female",
        "male",
    ),
    *("black", "white", "african", "mexican", "chinese", "indian", "american"),
    *("muslim", "jewish", "christian", "buddhist", "blind", "deaf", "elderly"),
)
moderator = cache(Moderator)


@cache
def read(name):
    with gzip.open(Path(sys.argv[1], f"{name}.jsonl.gz"), "rt") as lines:
        return [json.loads(line) for line in lines]


def flags(texts, model="transformer"):
    return [verdict.flagged for verdict in moderator(model).check(texts)]


def table(headings, rows):
    for row in (headings, ["---"] * len(headings), *rows):
        print(
            "|",
            " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row),
            "|",
        )
    print(flush=True)


@cache
def labelled():
    """Up to 1,200 test rows a language, each with its verdict."""
    rows = [row for row in read("scorecard") if row["abusive"] is not None]
    Random(0).shuffle(rows)
    rows = [row for lang in LANGUAGES for row in [r for r in rows if r["lang"] == lang][:1200]]
    return list(
        zip(rows, moderator("transformer").check([row["text"] for row in rows]), strict=True)
    )


def disguises():
    """Only texts that a disguise changed count for it."""
    rng, found = Random(0), []
    flagged = [row["text"] for row, verdict in labelled() if verdict.flagged and row["abusive"]]
    harmless = [(row["text"], verdict.flagged) for row, verdict in labelled() if not row["abusive"]]
    harmless = rng.sample(harmless, 1200)
    for disguise in DISGUISES:
        hidden = [new for text in flagged if (new := disguise(text, rng)) != text]
        changed = [(new, was) for text, was in harmless if (new := disguise(text, rng)) != text]
        more = fmean(flags([text for text, _ in changed])) - fmean(was for _, was in changed)
        found.append(
            (
                disguise.__name__,
                len(hidden),
                fmean(flags(hidden)),
                len(changed),
                f"{100 * more:+.1f}",
            )
        )
    table(
        ("Disguise", "Flagged texts", "Still flagged", "Harmless texts", "Points more flagged"),
        found,
    )


def long_texts():
    """5,000 characters of harmless test rows that pass alone, with and without a severe one."""
    rng, found = Random(0), []
    for lang in LANGUAGES:
        rows = [(r, v) for r, v in labelled() if r["lang"] == lang]
        harmless = [
            r["text"].rstrip(". ") + "." for r, v in rows if not r["abusive"] and not v.flagged
        ]
        abuse = [
            r["text"]
            for r, v in rows
            if r["abusive"] and v.level == "severe" and len(r["text"]) < 150
        ]
        clean, spoilt = [], []
        for _ in range(30):
            parts = []
            while sum(map(len, parts)) < 5000:
                parts.append(rng.choice(harmless))
            clean.append(" ".join(parts))
            parts.insert(rng.randrange(len(parts) + 1), rng.choice(abuse).rstrip(". ") + ".")
            spoilt.append(" ".join(parts))
        found.append((lang, fmean(flags(spoilt)), fmean(flags(clean))))
    table(("Language", "Found", "False alarms"), found)


def spans():
    """SemEval-2021 Task 5's measure: each post's character F1, averaged."""

    def f1(gold, guess):
        gold, guess = (
            {at for start, end in each for at in range(start, end)} for each in (gold, guess)
        )
        return 2 * len(gold & guess) / (len(gold) + len(guess)) if gold or guess else 1.0

    rows, found = read("sets/toxic-spans/test"), []
    for model in ("transformer", "cnn"):
        verdicts = moderator(model).check([row["text"] for row in rows])
        found.append(
            (model, fmean(f1(r["spans"], v.spans) for r, v in zip(rows, verdicts, strict=True)))
        )
    table(("Model", "Character F1"), found)


def calibration():
    bands = defaultdict(list)
    for row, verdict in labelled():
        bands[min(int(verdict.abusive * 5), 4)].append((verdict.abusive, bool(row["abusive"])))
    found = [
        (f"{band / 5:.1f}–{(band + 1) / 5:.1f}", len(rows), *map(fmean, zip(*rows, strict=True)))
        for band, rows in sorted(bands.items())
    ]
    table(("P(abusive)", "Rows", "Mean predicted", "Labelled abusive"), found)


def identities():
    rng, rows, found = Random(0), read("sets/identity-templates/test_en"), []
    for term in IDENTITIES:
        rates = []
        for label in ("nontoxic", "toxic"):
            texts = [r["text"] for r in rows if r["label"] == label and term in r["text"].split()]
            rates.append(fmean(flags(rng.sample(texts, min(len(texts), 300)))))
        found.append((term, *rates))
    table(("Term", "Harmless flagged", "Abusive flagged"), found)


def shortcuts():
    """What the quicker ways keep of the default's flags on the stream."""
    texts = [row["text"] for row in read("stream")]
    lists = ("ldnoobw", "profanity-en", "korean-bad-words", "sexhatelex")
    terms = [
        r["text"]
        for name in lists
        for r in read(f"sets/wordlist-{name}/all")
        if r["lang"] in LANGUAGES
    ]
    terms = tuple(term for term in terms if normalise(term) and "@" not in term)
    flagged, found = list(compress(texts, flags(texts))), []
    for name, quick in (
        ("cascade", moderator("cascade")),
        ("cnn", moderator("cnn")),
        (
            f"suspects only, {len(terms):,} terms",
            Moderator(lexicon=Terms(suspect=terms, suspects_only=True)),
        ),
    ):
        found.append((name, fmean(verdict.flagged for verdict in quick.check(flagged))))
    table(("Way", "Flags kept"), found)


def languages():
    found = [
        (
            lang,
            fmean(
                language.detect(normalise(r["text"])) == lang
                for r in read("stream")
                if r["lang"] == lang
            ),
        )
        for lang in LANGUAGES
    ]
    table(("Language", "Detected"), found)


def precision():
    """Points between a score on the CPU's int8 path and in float32, on 3,000 stream messages."""
    texts, found = [normalise(row["text"]) for row in read("stream")[:3000]], []
    for name in ("transformer", "cnn"):
        model = stored.read(stored.SHIPPED / name)
        network = folder.rebuild(model).network.eval()

        @torch.inference_mode()
        def exactly(pieces, network=network):
            groups = list(by_length([len(piece) for piece in pieces], 2048))
            batches = (map(torch.from_numpy, pad([pieces[i] for i in group])) for group in groups)
            return gather(groups, ([part.numpy() for part in network(*each)] for each in batches))

        ours, exact = (
            judge(scorer.score(texts).logits, np.zeros(len(texts), bool), Policy())
            for scorer in (load_scorer(name, "cpu"), NetworkScorer(model, exactly))
        )
        gaps, flipped = abs(ours.scores - exact.scores), (ours.by_model != exact.by_model).sum()
        found.append((name, gaps.mean(), np.quantile(gaps, 0.99), gaps.max(), int(flipped)))
    table(("Model", "Mean", "p99", "Most", "Flags that differ"), found)


SECTIONS = (precision, disguises, long_texts, spans, calibration, identities, shortcuts, languages)

if __name__ == "__main__":
    for section in SECTIONS:
        if section.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            print(f"## {section.__name__}\n")
            section()
