"""Requests that arrive while the model is busy share its next batch."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import Future
from threading import Thread
from typing import TYPE_CHECKING, NamedTuple

from tamiz.batching import MOST_BYTES, Batcher
from tamiz.errors import TooMany
from tamiz.verdict import Verdict

if TYPE_CHECKING:
    from tamiz.moderator import Moderator

MOST_WAITING = 8192
"""Texts, over all requests."""
_TURN_TEXTS, _TURN_CHARACTERS = 128, 20_000


class _Job(NamedTuple):
    texts: Sequence[str]
    langs: Sequence[str | None]
    verdicts: Future[list[Verdict]]


def _turns(texts: Sequence[str]) -> list[slice]:
    turns, start, length = [], 0, 0
    for end, text in enumerate(texts, 1):
        length += len(text)
        if end - start == _TURN_TEXTS or length >= _TURN_CHARACTERS or end == len(texts):
            turns.append(slice(start, end))
            start, length = end, 0
    return turns


class Scoring:
    """Call it from one event loop. The model runs on a thread of its own."""

    def __init__(self, moderator: "Moderator") -> None:
        self._moderator = moderator
        self._texts = self._characters = 0
        # Never full, so that `put` never blocks the loop: `check` refuses before that.
        self._jobs: Batcher[_Job] = Batcher(MOST_WAITING + 1, wait_s=0)
        Thread(target=self._run, name="score", daemon=True).start()

    async def check(
        self, texts: Sequence[str], langs: Sequence[str | None] | None = None
    ) -> list[Verdict]:
        characters = sum(map(len, texts))
        if self._texts + len(texts) > MOST_WAITING or self._characters + characters >= MOST_BYTES:
            raise TooMany("too many texts are waiting for the model: try again shortly")
        self._texts += len(texts)
        self._characters += characters
        try:
            verdicts = []
            for turn in _turns(texts):  # so that a large request does not hold up the small
                part = texts[turn]
                job = _Job(part, langs[turn] if langs else [None] * len(part), Future())
                job.verdicts.set_running_or_notify_cancel()
                self._jobs.put(job, len(part), 0)
                verdicts += await asyncio.wrap_future(job.verdicts)
            return verdicts
        finally:
            self._texts -= len(texts)
            self._characters -= characters

    def _run(self) -> None:
        for jobs in self._jobs:
            self._answer(jobs)

    def _answer(self, jobs: Sequence[_Job]) -> None:
        try:
            verdicts = iter(
                self._moderator.check(
                    [text for job in jobs for text in job.texts],
                    [lang for job in jobs for lang in job.langs],
                )
            )
        except Exception as error:
            if len(jobs) == 1:
                jobs[0].verdicts.set_exception(error)
            else:  # one request's text must not fail the others
                for job in jobs:
                    self._answer([job])
        else:
            for job in jobs:
                job.verdicts.set_result([next(verdicts) for _ in job.texts])
