"""The source of random numbers for the planted models."""

import numpy as np
from sklearn.utils import check_random_state

from .._utils.typing import Seed


def as_generator(random_state: Seed) -> np.random.Generator:
    """RandomState's Dirichlet gives NaN for small parameters; Generator's does not."""
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))
