"""What is counted, and what learns from the counts. Light enough for the command line to import."""

from dataclasses import dataclass
from enum import StrEnum

from tamiz_models.errors import ModelError

LONGEST_NGRAM = 6
LEAD_CONFIDENCE = 0.7
"""From `python benchmarks/authorship.py DATA weights`."""


class Feature(StrEnum):
    CHARACTERS = "characters"
    SHAPES = "shapes"
    TAGS = "tags"
    PATHS = "paths"


class Classifier(StrEnum):
    SVM = "svm"
    BAYES = "bayes"
    TREE = "tree"


@dataclass(frozen=True)
class Method:
    features: frozenset[Feature] = frozenset({Feature.CHARACTERS, Feature.SHAPES})
    classifier: Classifier = Classifier.SVM
    sizes: frozenset[int] = frozenset()
    """Of the n-grams. Empty: each feature set's own."""
    profile_size: int = 50_000
    """How many of each feature set's commonest n-grams are kept."""

    def __post_init__(self) -> None:
        if not self.features:
            raise ModelError("choose at least one feature set")
        if not all(1 <= size <= LONGEST_NGRAM for size in self.sizes):
            raise ModelError(f"an n-gram's size must be from 1 to {LONGEST_NGRAM}")
        if self.profile_size < 1:
            raise ModelError("the profile size must be at least 1")

    @property
    def needs_trees(self) -> bool:
        return bool(self.features & {Feature.TAGS, Feature.PATHS})
