"""Replacements in a text, and the way back from the result to the original's offsets."""

from collections.abc import Sequence
from dataclasses import dataclass

Span = tuple[int, int]
Edit = tuple[int, int, str]
"""Replace `text[start:end]` with a string. A list of edits is in order and has no overlaps."""


def apply(text: str, edits: Sequence[Edit]) -> str:
    parts: list[str] = []
    done = 0
    for start, end, replacement in edits:
        parts += (text[done:start], replacement)
        done = end
    parts.append(text[done:])
    return "".join(parts)


@dataclass(frozen=True, slots=True)
class Traced:
    """A rewritten text, with the range of the original that each character came from."""

    text: str
    starts: Sequence[int]
    ends: Sequence[int]
    undone: tuple[str, ...] = ()
    """Names of the steps that changed something."""

    @classmethod
    def of(cls, text: str) -> "Traced":
        return cls(text, range(len(text)), range(1, len(text) + 1))

    def edited(self, edits: Sequence[Edit], step: str) -> "Traced":
        starts: list[int] = []
        ends: list[int] = []
        done = 0
        for start, end, replacement in edits:
            if len(replacement) == end - start:
                continue  # letter for letter, so the offsets stand
            starts += self.starts[done:start]
            ends += self.ends[done:start]
            starts += [self.starts[start]] * len(replacement)
            ends += [self.ends[end - 1]] * len(replacement)
            done = end
        starts += self.starts[done:]
        ends += self.ends[done:]
        undone = self.undone if step in self.undone else (*self.undone, step)
        return Traced(apply(self.text, edits), starts, ends, undone)

    def original(self, start: int, end: int) -> Span:
        """The range of the original that `text[start:end]`, which is not empty, came from."""
        return self.starts[start], self.ends[end - 1]


def merge(spans: Sequence[Span], gap: int = 0) -> list[Span]:
    """Sort spans and join those that overlap or lie at most `gap` apart."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1] + gap:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
