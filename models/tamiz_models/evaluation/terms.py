"""Terms ranked by hit precision (Liu, 2018): the abusive share of the texts with a term."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import msgspec
import numpy as np
import regex
from scipy import stats

from tamiz_models.errors import ModelError
from tamiz_models.inference.outputs import abuse_of
from tamiz_models.text import spelling
from tamiz_models.text.lexicon import Lexicon
from tamiz_models.text.normaliser import normalise
from tamiz_models.text.words import fold_case
from tamiz_models.training import splits
from tamiz_models.training.examples import Examples

_PIECE = regex.compile(
    r"(?V1)@user|\burl\b|(\p{Han}+)|([가-힣]+)"
    r"|([[\p{L}\p{M}]--\p{Han}--[가-힣]]+(?:'\p{L}+)?|\p{Extended_Pictographic})"
)
_SYLLABLES = range(2, 5)
_CHANCE = 0.05
_Z = 1.645
List = Literal["blocked", "suspect"]


class Term(msgspec.Struct, frozen=True):
    term: str
    hits: int
    abusive: int
    precision: float
    at_least: float
    """What the true precision exceeds, 95 times in 100 (Wilson's bound). Terms rank by it."""
    proposed: List | None = None


@dataclass(frozen=True)
class Bars:
    hits: int = 5
    blocked: float = 0.9
    suspect: float = 0.5


@dataclass(frozen=True)
class Ranking:
    rows: int
    abusive: int
    terms: list[Term]

    def proposed(self, name: List) -> list[str]:
        return [each.term for each in self.terms if each.proposed == name]


def _phrases(folded: str) -> Iterator[str]:
    """Words and pairs of them; runs of Chinese characters; the starts of Korean words."""
    pieces = list(_PIECE.finditer(folded))
    for piece in pieces:
        chinese, korean, word = piece.groups()
        if run := chinese or korean:
            starts = range(len(run) if chinese else 1)
            yield from (run[at : at + n] for n in _SYLLABLES for at in starts if at + n <= len(run))
        elif word:
            yield word
    for one, other in pairwise(pieces):
        if one[3] and other[3] and folded[one.end() : other.start()] == " ":
            yield f"{one[3]} {other[3]}"


def _finder(terms: Iterable[str], allowed: Iterable[str] = ()) -> "_Finder":
    by_spelling = defaultdict(set)
    for term in terms:
        with suppress(ModelError):  # a list of candidates may hold links and mentions
            Lexicon((), [term], ())
            by_spelling[fold_case(normalise(term))].add(term)
    closed = {plain.replace(" ", ""): found for plain, found in by_spelling.items()}
    usable = (term for found in by_spelling.values() for term in found)
    return _Finder(Lexicon((), usable, allowed), closed | by_spelling)


@dataclass(frozen=True)
class _Finder:
    """Which terms the worker's own lexicon would match, since it tells only where."""

    lexicon: Lexicon
    by_spelling: dict[str, set[str]]

    def terms_in(self, folded: str) -> set[str]:
        found: set[str] = set()
        for start, end in self.lexicon.find(folded).suspect:
            if (seen := folded[start:end]) not in self.by_spelling:
                seen = spelling.likeliest_letters(folded)[start:end].replace(" ", "")
            found |= self.by_spelling.get(seen, set())
        return found


def _term(term: str, hits: int, abusive: int) -> Term:
    spread = _Z * (abusive * (hits - abusive) / hits + _Z**2 / 4) ** 0.5
    at_least = (abusive + _Z**2 / 2 - spread) / (hits + _Z**2)
    return Term(term, hits, abusive, round(abusive / hits, 4), round(abs(at_least), 4))


def _with_proposals(terms: list[Term], base_rate: float, bars: Bars) -> list[Term]:
    """Among thousands of terms some look precise by luck, so each must beat the base rate.

    A blocked term flags by itself, so no lucky one should pass (Bonferroni); of the suspect terms,
    one in twenty may be (Benjamini and Hochberg).
    """
    luck = stats.binom.sf([t.abusive - 1 for t in terms], [t.hits for t in terms], base_rate)
    lists: dict[str, List] = {}
    for each, chance, share in zip(terms, luck, stats.false_discovery_control(luck), strict=True):
        if each.hits >= bars.hits:
            if each.precision >= bars.blocked and chance * len(terms) < _CHANCE:
                lists[each.term] = "blocked"
            elif each.precision >= bars.suspect and share < _CHANCE:
                lists[each.term] = "suspect"
    finder = _finder(lists)

    def is_covered(term: str) -> bool:
        plain = fold_case(normalise(term))
        inside = finder.terms_in(plain) - finder.by_spelling[plain]
        return any(lists[part] in ("blocked", lists[term]) for part in inside)

    return [
        msgspec.structs.replace(each, proposed=lists.get(each.term))
        for each in terms
        if each.term not in lists or not is_covered(each.term)
    ]


def rank(
    examples: Examples, bars: Bars, named: Collection[str] = (), allowed: Iterable[str] = ()
) -> Ranking:
    """The data's common terms, and any `named` one that it has. Copies of a text count once."""
    truth = abuse_of(examples.labels)
    distinct = {
        splits.gist(text): (fold_case(normalise(text)), bool(label >= 0.5))
        for text, label in zip(examples.texts, truth, strict=True)
        if not np.isnan(label)
    }.values()
    positives = sum(is_abusive for _, is_abusive in distinct)
    if not 0 < positives < len(distinct):
        raise ModelError("ranking terms needs both abusive and harmless rows")
    counts = Counter(phrase for text, _ in distinct for phrase in set(_phrases(text)))
    taken = {fold_case(normalise(term)) for term in named}
    common = [each for each, count in counts.items() if count >= bars.hits and each not in taken]
    finder = _finder([*named, *common], allowed)
    hits, abusive = Counter[str](), Counter[str]()
    for text, is_abusive in distinct:
        hits.update(found := finder.terms_in(text))
        abusive.update(found if is_abusive else ())
    terms = [_term(term, count, abusive[term]) for term, count in hits.items()]
    terms.sort(key=lambda each: (-each.at_least, each.term))
    base_rate = positives / len(distinct)
    return Ranking(len(distinct), positives, terms and _with_proposals(terms, base_rate, bars))


def to_demote(ranking: Ranking, blocked: Collection[str], bars: Bars) -> list[Term]:
    """Blocked terms that flag too many harmless texts, worst first."""
    return [
        each
        for each in reversed(ranking.terms)
        if each.term in blocked and each.hits >= bars.hits and each.precision < bars.blocked
    ]


def for_feature(examples: Examples, own: Sequence[str]) -> tuple[str, ...]:
    """What the lexicon feature counts: the operator's terms, and those that the data proposes."""
    ranking = rank(examples, Bars())
    found = (*own, *ranking.proposed("blocked"), *ranking.proposed("suspect"))
    if not found:
        raise ModelError("the lexicon feature needs terms: the settings and the data offer none")
    return tuple(dict.fromkeys(found))
