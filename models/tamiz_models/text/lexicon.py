"""An operator's blocked, suspect and allowed terms, found in normalised text."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

import regex
from ahocorasick_rs import AhoCorasick

from tamiz_models.errors import ModelError
from tamiz_models.text import spelling, words
from tamiz_models.text.edits import Span
from tamiz_models.text.normaliser import normalise, trace

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_SPACED_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}\p{{Hangul}}]]"
_INSIDE_A_WORD = regex.compile(rf"(?V1)(?<={_SPACED_LETTER}){_SPACED_LETTER}")
# Korean puts spaces before words but glues particles to their ends.
_INSIDE_KOREAN = regex.compile(r"(?<=[가-힣])[가-힣]")
_SHORTEST_CODED = 5


class Matches(NamedTuple):
    blocked: list[Span]
    suspect: list[Span]


class _Terms:
    def __init__(self, terms: Iterable[str]) -> None:
        spellings = sorted({form for term in terms for form in self._spellings(term)})
        self._finder = AhoCorasick(spellings) if spellings else None

    @staticmethod
    def _spellings(term: str) -> set[str]:
        traced = trace(term)
        if not traced.text or {"links", "mentions"} & set(traced.undone) or "@user" in traced.text:
            raise ModelError(f"the term {term!r} can never match: it is blank, a link or a mention")
        plain = words.fold_case(traced.text)
        # A coined word is split like any other when it comes as a hashtag or spaced out.
        return {plain, normalise(f"#{plain}")} if plain.isalpha() else {plain}

    def find(self, folded: str) -> list[Span]:
        if self._finder is None:
            return []
        found = {
            (start, end)
            for _, start, end in self._finder.find_matches_as_indexes(folded, overlapping=True)
        }
        # The normaliser reads digits as letters only in words that it knows.
        if (decoded := spelling.likeliest_letters(folded)) != folded:
            found.update(
                (start, end)
                for _, start, end in self._finder.find_matches_as_indexes(decoded, overlapping=True)
                if end - start >= _SHORTEST_CODED and not folded[start:end].isdigit()
            )
        return sorted(
            (start, end)
            for start, end in found
            if not (
                _INSIDE_A_WORD.match(folded, start)
                or _INSIDE_A_WORD.match(folded, end)
                or _INSIDE_KOREAN.match(folded, start)
            )
        )


class Lexicon:
    def __init__(
        self, blocked: Iterable[str], suspect: Iterable[str], allowed: Iterable[str]
    ) -> None:
        self._blocked, self._suspect, self._allowed = (
            _Terms(blocked),
            _Terms(suspect),
            _Terms(allowed),
        )

    def find(self, normalised: str) -> Matches:
        """An allowed term cancels the matches that lie inside it, and no others."""
        folded = words.fold_case(normalised)
        matches = Matches(self._blocked.find(folded), self._suspect.find(folded))
        if not any(matches) or not (allowed := self._allowed.find(folded)):
            return matches
        starts = [start for start, _ in allowed]
        reach = [0, *accumulate((end for _, end in allowed), max)]
        return Matches(
            *([(a, b) for a, b in found if b > reach[bisect_right(starts, a)]] for found in matches)
        )
