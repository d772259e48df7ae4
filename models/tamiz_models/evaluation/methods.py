"""What `--method` means: anything that can be fitted to examples and then predict."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from tamiz_models.baselines import Predict, classifiers, features, per_label
from tamiz_models.errors import ModelError
from tamiz_models.evaluation import terms
from tamiz_models.inference.loading import find_folder, load_scorer
from tamiz_models.networks import NETWORKS
from tamiz_models.text.normaliser import normalise
from tamiz_models.training import recipes, trainer
from tamiz_models.training.examples import Examples
from tamiz_models.training.recipes import Recipe

Method = Callable[[Examples, Examples], Predict]
"""Fitted to the first examples; the second are for stopping and calibration."""
BASELINES = (
    *(f"{read}-{kind}" for read in ("tfidf", "embeddings") for kind in ("svm", "lr", "mlp")),
    "per-label",
    "per-label-clean",
)
_LEXICON = "+lexicon"
_embeddings = cache(features.sentence_embeddings)


@dataclass(frozen=True)
class Setting:
    """What all the methods of one comparison share."""

    recipe: Recipe
    device: torch.device
    terms: tuple[str, ...] = ()
    """The operator's own, which the lexicon feature counts beside those that the data proposes."""


def predictor(model: str, device: torch.device) -> Predict:
    """A trained model, read as the worker reads it."""
    scorer = load_scorer(model, str(device))
    return lambda texts: scorer.score([normalise(text) for text in texts]).logits


def _network(recipe: Recipe, device: torch.device, examples: Examples, held: Examples) -> Predict:
    with TemporaryDirectory(prefix="tamiz-") as out:
        trainer.train(examples, held, recipe, Path(out), device)
        return predictor(out, device)


def _baseline(
    kind: str, recipe: Recipe, device: torch.device, examples: Examples, held: Examples
) -> Predict:
    if kind.startswith("per-label"):
        return per_label.fit(examples + held, recipe.seed, only_clean=kind.endswith("clean"))
    source, _, classifier = kind.partition("-")
    read = (
        features.tf_idf(examples.texts)
        if source == "tfidf"
        else _embeddings(recipe.encoder, device)
    )
    if recipe.terms:
        read = features.with_lexicon(read, recipe.terms)
    return classifiers.fit(classifier, read, examples, held, recipe.seed)


def method(name: str, setting: Setting) -> Method:
    """`KIND`, `KIND:ENCODER` or `tune:MODEL`; `+lexicon` at the end adds the lexicon feature."""
    kind, _, source = name.removesuffix(_LEXICON).partition(":")
    recipe, counts_terms = setting.recipe, name.endswith(_LEXICON)
    if kind == "tune" and source and not counts_terms:
        return partial(_network, replace(recipe, base=find_folder(source)), setting.device)
    recipe = replace(recipe, encoder=source or recipe.encoder)
    if kind in NETWORKS:
        recipe, fit = replace(recipe, network=kind), _network
        recipes.config_of(replace(recipe, terms=("any",) * counts_terms))  # to refuse it now
    elif kind in BASELINES and not (kind.startswith("per-label") and counts_terms):
        fit = partial(_baseline, kind)
    else:
        choices = ", ".join((*NETWORKS, *BASELINES, "tune:MODEL", "vote:A,B,C", "mean:A,B"))
        raise ModelError(f"unknown method {name!r}: use {choices}")

    def fitted(examples: Examples, held: Examples) -> Predict:
        counted = terms.for_feature(examples, setting.terms) if counts_terms else ()
        return fit(replace(recipe, terms=counted), setting.device, examples, held)

    return fitted
