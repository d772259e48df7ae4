"""Python's settings for a process that goes on scoring."""

import gc
import sys

_SWITCH_S = 0.0005
_YOUNG_OBJECTS = 20_000


def settle() -> None:
    """Call it once everything is loaded."""
    gc.freeze()  # or each full collection would walk all of the libraries' objects again
    gc.set_threshold(_YOUNG_OBJECTS)  # a batch makes thousands, and none is in a cycle
    # A thread that is back from the model or the database should not wait 5 ms for its turn.
    sys.setswitchinterval(_SWITCH_S)
