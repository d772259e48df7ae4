"""Texts in, verdicts out. The worker, the command line and library users all come through here."""

import os
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from tamiz import policy as rules
from tamiz.settings import Policy, Settings, Terms
from tamiz.verdict import LEVELS, Verdict
from tamiz_models.heads import (
    ABUSE_COLUMNS,
    ABUSIVE,
    CATEGORIES,
    CATEGORY_COLUMNS,
    HEADS,
    SENTIMENT_COLUMNS,
    SENTIMENTS,
)
from tamiz_models.inference.loading import load_scorer
from tamiz_models.text import language
from tamiz_models.text.edits import Span, merge
from tamiz_models.text.lexicon import Lexicon, Matches
from tamiz_models.text.normaliser import normalise, trace

MOST_CHARACTERS = 100_000
_HALF = MOST_CHARACTERS // 2
_TEXTS_AT_ONCE = 8192
_UNREAD_LOGIT = -30.0
_NO_MATCHES = Matches([], [])
_DEFAULTS = Settings()


def _ends(text: str) -> str:
    return text if len(text) <= MOST_CHARACTERS else f"{text[:_HALF]}\n{text[-_HALF:]}"


def _in_original(spans: list[Span], text: str, normalised: str) -> list[Span]:
    if normalised != text:
        traced = trace(_ends(text))
        spans = [traced.original(*span) for span in spans]
    if len(text) > MOST_CHARACTERS:
        shift = len(text) - MOST_CHARACTERS - 1
        head = [(start, min(end, _HALF)) for start, end in spans if start < _HALF]
        spans = head + [
            (max(start, _HALF + 1) + shift, end + shift) for start, end in spans if end > _HALF + 1
        ]
    return merge(spans)


class Moderator:
    """Loads a model once, and then checks any number of texts, from any thread.

    `model` is `transformer`, `cascade`, `cnn` or a folder written by `tamiz train`. `device` is
    `auto`, `cpu`, `cuda` or `cuda:N`. On a CPU it uses `threads` cores, or with 0 all of them.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = _DEFAULTS.model,
        device: str = _DEFAULTS.device,
        *,
        threads: int = _DEFAULTS.threads,
        policy: Policy = _DEFAULTS.policy,
        lexicon: Terms = _DEFAULTS.lexicon,
    ) -> None:
        has_terms = lexicon.blocked or lexicon.suspect
        self._lexicon = (
            Lexicon(lexicon.blocked, lexicon.suspect, lexicon.allowed) if has_terms else None
        )
        self._suspects_only = lexicon.suspects_only
        self._policy = policy
        self._scorer = load_scorer(os.fspath(model), device, threads)
        self._lacking = np.isnan(self._scorer.score([""]).logits[0])
        self.model_version = self._scorer.version
        self.policy_version = rules.version(policy, lexicon)

    @classmethod
    def from_settings(cls, settings: Settings) -> "Moderator":
        return cls(
            settings.model,
            settings.device,
            threads=settings.threads,
            policy=settings.policy,
            lexicon=settings.lexicon,
        )

    def check(
        self, texts: Iterable[str], langs: Iterable[str | None] | None = None
    ) -> list[Verdict]:
        """A verdict for each text, in order. A language is detected where `langs` gives none."""
        if isinstance(texts, str):
            raise TypeError("check takes a list of texts: put a single one in brackets")
        texts = list(texts)
        for place, text in enumerate(texts):
            if not isinstance(text, str):
                raise TypeError(f"texts[{place}] is {type(text).__name__}, not str")
        given = [None] * len(texts) if langs is None else list(langs)
        if len(given) != len(texts):
            raise ValueError(f"{len(texts)} texts came with {len(given)} languages")

        # Copies of a text, as in a raid, are scored once.
        lang_of = dict(zip(texts, given, strict=True))
        lang_of.update((text, None) for text, lang in zip(texts, given, strict=True) if not lang)
        distinct = list(lang_of)
        verdicts: dict[str, Verdict] = {}
        for at in range(0, len(distinct), _TEXTS_AT_ONCE):
            part = distinct[at : at + _TEXTS_AT_ONCE]
            verdicts.update(
                zip(part, self._verdicts(part, [lang_of[text] for text in part]), strict=True)
            )
        return [
            msgspec.structs.replace(verdicts[text], lang=lang) if lang else verdicts[text]
            for text, lang in zip(texts, given, strict=True)
        ]

    def _verdicts(self, texts: Sequence[str], langs: Sequence[str | None]) -> Iterable[Verdict]:
        plain = [normalise(_ends(text)) for text in texts]
        matches = [self._lexicon.find(text) if self._lexicon else _NO_MATCHES for text in plain]
        read = [row for row, found in enumerate(matches) if not self._suspects_only or any(found)]
        place_of = {row: place for place, row in enumerate(read)}
        scores = self._scorer.score([plain[row] for row in read])
        logits = np.zeros((len(texts), len(HEADS)), np.float32)
        logits[:, ABUSE_COLUMNS] = _UNREAD_LOGIT
        logits[:, self._lacking] = np.nan
        logits[read] = scores.logits
        judged = rules.judge(
            logits, np.array([bool(found.blocked) for found in matches]), self._policy
        )

        known = judged.probabilities.astype(object)
        known[np.isnan(judged.probabilities)] = None
        columns = known.tolist(), judged.scores.tolist(), judged.levels.tolist()
        for row, (probabilities, score, level) in enumerate(zip(*columns, strict=True)):
            spans: list[Span] = []
            reasons: list[str] = []
            if level:
                blocked, suspect = matches[row]
                reasons = judged.reasons(row)
                spans = blocked + (scores.spans(place_of[row]) if reasons else [])
                spans = _in_original(spans, texts[row], plain[row])
                reasons += [rules.BLOCKED_TERM] * bool(blocked) + [rules.SUSPECT_TERM] * bool(
                    suspect
                )
            was_read = row in place_of
            moods = probabilities[SENTIMENT_COLUMNS]
            yield Verdict(
                lang=langs[row] or language.detect(plain[row]),
                score=score,
                level=LEVELS[level],
                flagged=level > 0,
                abusive=probabilities[ABUSIVE],
                categories=dict(zip(CATEGORIES, probabilities[CATEGORY_COLUMNS], strict=True)),
                target=judged.target(row) if level else None,
                sentiment=dict(zip(SENTIMENTS, moods, strict=True))
                if was_read and None not in moods
                else None,
                spans=spans,
                reasons=reasons,
                model=self.model_version if was_read else "lexicon",
                truncated=len(texts[row]) > MOST_CHARACTERS,
            )
