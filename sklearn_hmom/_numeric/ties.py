"""Make ties fall the same way, whatever the order of summation."""

import numpy as np

from .._utils.typing import Floats

# A margin this small is rounding, and must fall the same way whatever the order of summation.
TIE = 1e-9


def round_ties(logits: Floats) -> Floats:
    """Round in place, so that a tie goes to the first cluster."""
    return np.round(logits, 9, out=logits)
