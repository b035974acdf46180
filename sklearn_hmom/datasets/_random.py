"""How the made-up data draws its numbers and words."""

import re
from collections.abc import Iterable

import numpy as np
from sklearn.utils import check_random_state, gen_batches

from .._utils.typing import Seed

BATCH_VALUES = 2**18


def as_generator(random_state: Seed) -> np.random.Generator:
    """RandomState's Dirichlet gives NaN for small parameters; Generator's does not."""
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))


def chosen(template: str, rng: np.random.Generator) -> str:
    """Draw one of the choices in each [a|b]."""

    def choose(match: re.Match[str]) -> str:
        choices = match[1].split("|")
        return choices[rng.integers(len(choices))]

    return re.sub(r"\[(.*?)\]", choose, template)


def capitalized(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:]


def row_batches(n_rows: int, n_topics: int) -> Iterable[slice]:
    """Divide the rows, so that a temporary value for each row and topic takes little memory."""
    batches: Iterable[slice] = gen_batches(n_rows, max(1, BATCH_VALUES // n_topics))
    return batches
