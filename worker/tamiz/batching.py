"""Micro-batches between threads: closed by size, or by a short wait after the first item."""

from collections.abc import Callable, Iterable, Iterator
from threading import Condition, Thread
from typing import Generic, TypeVar

Item = TypeVar("Item")
MOST_BYTES = 4 << 20
"""A batch of long texts closes here, however few they are."""


class Batcher(Generic[Item]):
    """Holds one batch. `put` blocks while that is full; iterating blocks while it is empty."""

    def __init__(self, size: int, wait_s: float) -> None:
        self._size, self._wait_s = size, wait_s
        self._items: list[Item] = []
        self._count = self._bytes = 0
        self._closed = False
        self._changed = Condition()

    def _due(self) -> bool:
        return self._closed or self._count >= self._size or self._bytes >= MOST_BYTES

    def put(self, item: Item, count: int, length: int) -> None:
        """Add an item that holds `count` messages of `length` bytes in all."""
        with self._changed:
            if self._due():
                self._changed.wait_for(lambda: self._closed or not self._due())
            self._items.append(item)
            self._count += count
            self._bytes += length
            if len(self._items) == 1 or self._due():
                self._changed.notify_all()

    def close(self) -> None:
        """Iterating ends once what was put is handed out."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def __iter__(self) -> Iterator[list[Item]]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._items or self._closed)
                self._changed.wait_for(self._due, self._wait_s)
                batch, self._items, self._count, self._bytes = self._items, [], 0, 0
                self._changed.notify_all()
            if not batch:
                return
            yield batch


def batches(
    items: Iterable[Item], length: Callable[[Item], int], size: int, wait_s: float
) -> Iterator[list[Item]]:
    """Batches of a source that may stall, such as a pipe. Its error comes after its items."""
    batcher: Batcher[Item] = Batcher(size, wait_s)
    errors: list[Exception] = []

    def read() -> None:
        try:
            for item in items:
                batcher.put(item, 1, length(item))
        except Exception as error:
            errors.append(error)
        finally:
            batcher.close()

    Thread(target=read, daemon=True).start()
    yield from batcher
    if errors:
        raise errors[0]
