from threading import Event

import pytest

from tamiz.batching import MOST_BYTES, batches


def test_batches_close_at_their_size_and_keep_the_order():
    assert list(batches(range(10), lambda _: 1, 4, 60)) == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]]


def test_long_items_close_a_batch_early():
    assert list(batches(range(4), lambda _: MOST_BYTES // 2, 100, 60)) == [[0, 1], [2, 3]]


def test_a_stalled_source_does_not_hold_back_what_it_gave_and_its_error_comes_last():
    go_on = Event()

    def source():
        yield 1
        go_on.wait()
        yield 2
        raise OSError("gone")

    stream = batches(source(), lambda _: 1, 100, 0.01)
    assert next(stream) == [1]
    go_on.set()
    assert next(stream) == [2]
    with pytest.raises(OSError, match="gone"):
        next(stream)
