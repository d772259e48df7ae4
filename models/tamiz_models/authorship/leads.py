"""From known authors' and new accounts' messages to a finding on each account."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from tamiz_models.authorship.confidence import chances, study
from tamiz_models.authorship.method import LEAD_CONFIDENCE, Method
from tamiz_models.authorship.writing import Writing, distinct, wording
from tamiz_models.errors import ModelError

FEWEST_KNOWN_MESSAGES = 20
FEWEST_MESSAGES = 5
FEWEST_CHARACTERS = 100
MOST_MESSAGES = 200
"""Of each author and account. The last ones are used."""
MOST_AUTHORS = 100
MOST_ACCOUNTS = 1000

Messages = Mapping[str, Sequence[Writing]]
"""By who wrote them, oldest first."""
Parser = Callable[[Sequence[Writing]], list[Writing]]


class Outcome(StrEnum):
    LEAD = "lead"
    NO_MATCH = "no_match"
    TOO_LITTLE_TEXT = "too_little_text"


@dataclass(frozen=True)
class Candidate:
    author: str
    confidence: float


@dataclass(frozen=True)
class Finding:
    account: str
    outcome: Outcome
    lead: str | None
    messages: int
    """How many were compared."""
    copied: int
    """How many were set aside as copies of known messages, which anyone can paste."""
    ranking: tuple[Candidate, ...]
    """Likeliest first. What the confidences leave of 1 is the chance of someone else."""


def comparable(known: Messages) -> dict[str, list[Writing]]:
    """The authors who wrote enough to learn from, and the messages that are learnt."""
    kept = {author: distinct(known[author])[-MOST_MESSAGES:] for author in sorted(known)}
    kept = {author: own for author, own in kept.items() if len(own) >= FEWEST_KNOWN_MESSAGES}
    if len(kept) < 2:
        raise ModelError(
            f"too little text: {len(kept)} of the {len(known):,} known authors wrote"
            f" {FEWEST_KNOWN_MESSAGES} different messages, and at least 2 must;"
            " add ordinary users to compare with"
        )
    if len(kept) > MOST_AUTHORS:
        raise ModelError(f"{len(kept):,} known authors are too many: the most is {MOST_AUTHORS}")
    return kept


def find_leads(
    known: Messages,
    accounts: Messages,
    method: Method,
    lead_confidence: float = LEAD_CONFIDENCE,
    parse: Parser = list,
) -> Iterator[Finding]:
    """Each account is judged alone. `parse` adds trees, where the method needs them."""
    if len(accounts) > MOST_ACCOUNTS:
        raise ModelError(f"{len(accounts):,} accounts are too many: the most is {MOST_ACCOUNTS:,}")
    authors = comparable(known)
    public = {wording(each) for messages in known.values() for each in messages}
    # Learning is the slow part, and no account may turn out to need it.
    examiner = cache(lambda: study([parse(own) for own in authors.values()], method))
    for account, written in accounts.items():
        different = distinct(written)
        original = [each for each in different if wording(each) not in public]
        used, copied = original[-MOST_MESSAGES:], len(different) - len(original)
        if len(used) < FEWEST_MESSAGES or sum(len(each.text) for each in used) < FEWEST_CHARACTERS:
            yield Finding(account, Outcome.TOO_LITTLE_TEXT, None, len(used), copied, ())
            continue
        found = zip(authors, chances(examiner()(parse(used)))[:-1].tolist(), strict=True)
        ranking = tuple(
            # Rounded down, so that none reads as certain and a lead is one by the figure shown.
            Candidate(author, min(int(chance * 1000), 999) / 1000)
            for author, chance in sorted(found, key=lambda pair: -pair[1])
        )
        lead = ranking[0].author if ranking[0].confidence >= lead_confidence else None
        outcome = Outcome.NO_MATCH if lead is None else Outcome.LEAD
        yield Finding(account, outcome, lead, len(used), copied, ranking)
