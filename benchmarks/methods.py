"""The tables of docs/methods.md: python benchmarks/methods.py DATA_FOLDER

The folder holds sets/NAME/SPLIT.jsonl.gz. Each finished run stays in the results folder, so a
stopped command goes on where it was. Prints Markdown.
"""

import argparse
from fnmatch import fnmatchcase
from pathlib import Path

import corpora
from method_figures import FIGURES
from method_runs import NETWORKS, logits_of

from tamiz_models.errors import ModelError
from tamiz_models.inference.devices import choose_device

THESIS = (
    *("rar", "rar+lexicon", "bilstm", "ngram-cnn", "cnn-lstm"),
    *("tfidf-svm", "tfidf-lr", "tfidf-mlp", "tfidf-mlp+lexicon", "embeddings-lr", "embeddings-mlp"),
    *("mean:bilstm,ngram-cnn", "vote:cnn-lstm,tfidf-mlp,embeddings-mlp"),
)
RUNS = {
    "kodoli": [run for run in NETWORKS if run.startswith("cnn")],
    "cold": [
        run + lists for run in NETWORKS if run.startswith("textcnn") for lists in ("", "+lists")
    ],
    "hateval-es": [*THESIS, "xlm-roberta-base"],
    "hateval-en": THESIS,
    "olid": [*THESIS, "roberta-base"],
    "haspeede2-2020": THESIS,
    "davidson-hsol": ["per-label", "per-label-clean"],
}


def table(name, runs, asked):
    rows = corpora.load(asked.data, name).rows
    print(f"\n### {name}: {len(rows[asked.split]):,} {asked.split} rows\n")
    for run in runs:
        logits = logits_of(asked.data, asked.results, name, run, choose_device(asked.device))
        figures = FIGURES[name](*((rows[split], logits[split]) for split in ("dev", asked.split)))
        if run == runs[0]:
            print(f"| Method | {' | '.join(figures)} |\n|---|{'---|' * len(figures)}")
        cells = ("–" if figure is None else f"{figure:.3f}" for figure in figures.values())
        print(f"| `{run}` | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("only", nargs="*", default=["*"], help="SET/METHOD, as in 'olid/*' '*/rar'")
    parser.add_argument("--results", type=Path, default=Path.home() / ".cache/tamiz/methods")
    parser.add_argument(
        "--split",
        choices=("test", "dev"),
        default="test",
        help="dev, for tuning; per-label trains on those rows too",
    )
    parser.add_argument("--device", default="auto")
    asked = parser.parse_intermixed_args()
    chosen = {
        name: [
            run for run in runs if any(fnmatchcase(f"{name}/{run}", each) for each in asked.only)
        ]
        for name, runs in RUNS.items()
    }
    if not any(chosen.values()):
        parser.error(f"nothing matches; the sets are {', '.join(RUNS)}")
    try:
        for name, runs in chosen.items():
            if runs:
                table(name, runs, asked)
    except ModelError as error:
        raise SystemExit(str(error)) from error


if __name__ == "__main__":
    main()
