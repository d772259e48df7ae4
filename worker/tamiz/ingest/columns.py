"""The names that people give to columns."""

import re
from collections.abc import Iterable
from functools import lru_cache

_ALIASES = {
    "text": ("message", "body", "content", "comment", "comment_text", "message_text", "tweet"),
    "id": ("message_id", "comment_id", "post_id"),
    "user_id": ("userid", "author_id", "user", "author", "username"),
    "lang": ("language",),
    "created_at": ("createdat", "created", "timestamp", "date", "time"),
    "edited_at": ("editedat", "edited"),
    "parent_id": ("parentid",),
}
FIELDS = tuple(_ALIASES)


@lru_cache(maxsize=256)
def _canonical(names: tuple[str, ...]) -> tuple[str, ...]:
    plain = [re.sub(r"[\s_-]+", "_", name.strip().lower()) for name in names]
    # Where two names differ only in spelling, the exact one keeps its meaning.
    plain = [
        new if new == old or new not in names else old
        for old, new in zip(names, plain, strict=True)
    ]
    for field, aliases in _ALIASES.items():
        if field not in plain and (
            alias := next((name for name in aliases if name in plain), None)
        ):
            plain[plain.index(alias)] = field
    return tuple(plain)


def canonical(names: Iterable[str]) -> tuple[str, ...]:
    """So "User ID" is `user_id`, and "Comment" is `text` where no column has that name."""
    return _canonical(tuple(names))
