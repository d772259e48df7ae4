"""What methods.py trains. A finished run leaves its logits in the results folder."""

import sys
import time
from dataclasses import replace
from functools import cache

import corpora
import numpy as np

from tamiz_models.baselines.ensembles import ENSEMBLES
from tamiz_models.evaluation import terms
from tamiz_models.evaluation.methods import Setting, method, predictor
from tamiz_models.text.lexicon import Lexicon
from tamiz_models.text.normaliser import normalise
from tamiz_models.training import trainer
from tamiz_models.training.recipes import Recipe

# The papers have no disguises, and the test sets few.
PLAIN = Recipe(augment=False)
NETWORKS = {
    "cnn": {"network": "cnn"},
    "cnn-no-gate-to-abuse": {"network": "cnn", "options": {"gate_to_abuse": False}},
    "cnn-no-gate-to-sentiment": {"network": "cnn", "options": {"gate_to_sentiment": False}},
    "cnn-no-gates": {
        "network": "cnn",
        "options": {"gate_to_abuse": False, "gate_to_sentiment": False},
    },
    "cnn-abuse-only": {"network": "cnn", "options": {"task": "abuse"}},
    "cnn-sentiment-only": {"network": "cnn", "options": {"task": "sentiment"}},
    "cnn-morphemes": {"network": "cnn", "tokens": "morphemes"},
    "textcnn": {"network": "textcnn"},
    "textcnn-words": {"network": "textcnn", "tokens": "words"},
    "textcnn-pinyin": {"network": "textcnn", "tokens": "pinyin"},
    "xlm-roberta-base": {
        "network": "encoder",
        "encoder": "FacebookAI/xlm-roberta-base",
        "passes": 3,
    },
    "roberta-base": {"network": "encoder", "encoder": "FacebookAI/roberta-base", "passes": 1.5},
}
"""Other names are those of `tamiz evaluate --method`."""
SURE = 15.0


@cache
def _lists(data, name):
    """From the training rows alone, with the published Chinese lists as further candidates."""
    offered = [
        row["text"]
        for each in ("wordlist-ldnoobw", "wordlist-sexhatelex")
        for row in corpora.read(data / "sets" / each / "all.jsonl.gz")
        if row["lang"] == "zh"
    ]
    ranking = terms.rank(corpora.load(data, name).train, terms.Bars(), dict.fromkeys(offered))
    return Lexicon(ranking.proposed("blocked"), ranking.proposed("suspect"), ())


def _with_lists(logits, texts, lexicon):
    """Liu's order: a blocked term decides, no suspect term clears, and the network has the rest."""
    found = [lexicon.find(normalise(text)) for text in texts]
    logits[[not each.suspect for each in found], 0] = -SURE
    logits[[bool(each.blocked) for each in found], 0] = SURE
    return logits


def _fit(run, corpus, folder, device):
    if run not in NETWORKS:
        recipe = replace(PLAIN, seed=42) if "per-label" in run else PLAIN  # as in its paper
        return method(run, Setting(recipe, device))(corpus.train, corpus.dev)
    if not (folder / "weights.safetensors").exists():
        trainer.train(corpus.train, corpus.dev, replace(PLAIN, **NETWORKS[run]), folder, device)
    return predictor(str(folder), device)


def logits_of(data, results, name, run, device):
    """For the dev and the test rows of one set."""
    kind, _, members = run.partition(":")
    if kind in ENSEMBLES:
        parts = [logits_of(data, results, name, each, device) for each in members.split(",")]
        return {split: ENSEMBLES[kind]([each[split] for each in parts]) for split in parts[0]}
    corpus, path = corpora.load(data, name), results / name / f"{run}.npz"
    texts = {split: [row["text"] for row in rows] for split, rows in corpus.rows.items()}
    if run.endswith("+lists"):
        alone = logits_of(data, results, name, run.removesuffix("+lists"), device)
        return {
            split: _with_lists(alone[split], texts[split], _lists(data, name)) for split in alone
        }
    if not path.exists():
        started = time.process_time()
        predict = _fit(run, corpus, path.with_suffix(""), device)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial.npz")
        np.savez(partial, **{split: predict(each) for split, each in texts.items()})
        partial.replace(path)
        print(f"{name} {run}: {time.process_time() - started:.0f} CPU seconds", file=sys.stderr)
    return dict(np.load(path))
