"""Classical methods and ensembles, to measure networks against. None is written to a folder.

A method is fitted to examples, with more held out, and returns a `Predict`.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Logits = NDArray[np.float32]
"""`[texts, len(HEADS)]`; NaN for a head that the method lacks."""
Predict = Callable[[Sequence[str]], Logits]
