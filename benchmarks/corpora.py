"""The public sets of methods.py, with their labels put on Tamiz's heads."""

import gzip
import json
from functools import cache
from typing import NamedTuple

from sklearn.model_selection import train_test_split

from tamiz_models.training import splits
from tamiz_models.training.examples import Examples, from_rows


class Corpus(NamedTuple):
    train: Examples
    dev: Examples
    test: Examples
    rows: dict[str, list[dict]]
    """Of `dev` and `test`, as published, copies included."""


def _olid(row):
    offensive, target = row["level_a"] == "OFF", row["level_c"]
    return {
        "abusive": offensive,
        "insult": row["level_b"] == "TIN" if offensive else None,
        "at_person": target and target == "IND",
        "at_group": target and target == "GRP",
    }


def _hateval(row):
    # The set's own `hate` column trains that head too.
    # No head means aggressiveness; in these throwaway models it borrows that of threats.
    return {
        "abusive": row["hate"],
        "threat": row["aggressive"],
        "at_person": row["target_individual"],
    }


LABELS = {
    "kodoli": lambda row: {"abusive": row["abuse"] == "ABS"},
    "cold": lambda row: {"abusive": row["offensive"]},
    "olid": _olid,
    "hateval-es": _hateval,
    "hateval-en": _hateval,
    "haspeede2-2020": lambda row: {"abusive": row["hate"]},
    "davidson-hsol": lambda row: {
        "abusive": row["label"] != "neither",
        "hate": row["label"] == "hate_speech",
    },
}


def read(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


@cache
def load(data, name):
    """A set without a dev split gives a tenth of its training rows to one."""
    parts = {
        path.name.partition(".")[0]: [row | LABELS[name](row) for row in read(path)]
        for path in (data / "sets" / name).glob("*.jsonl.gz")
    }
    if not parts:
        raise SystemExit(f"{data / 'sets' / name} has no .jsonl.gz files")
    if "all" in parts:
        parts["train"], parts["test"] = train_test_split(
            parts["all"], test_size=0.1, random_state=42
        )
    test = from_rows(parts["test"])
    train = splits.without_copies(from_rows(parts["train"]), test)
    if "dev" in parts:
        dev = splits.without_copies(from_rows(parts["dev"]), test)
        train = splits.without_copies(train, dev)
    else:
        train, dev = splits.hold_out(train)
    in_dev = set(dev.texts)
    dev_rows = [row for row in parts.get("dev", parts["train"]) if row["text"] in in_dev]
    return Corpus(train, dev, test, {"dev": dev_rows, "test": parts["test"]})
