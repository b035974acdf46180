"""Grow a tree best split first, a level at a time."""

import heapq
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._data.corpus import Corpus
from .._model.routing import Router
from .._utils.typing import Floats, Ints
from .frontier import open_root
from .products import Scheme
from .split import MAX_STEPS, Splitting


class Limits(NamedTuple):
    """Bounds on a tree."""

    n_leaves: int
    max_depth: int | None = None
    min_size: float = 0.0


@dataclass
class _Candidate:
    """A split that has been computed, and may or may not end up in the tree."""

    gain: float
    words: Ints
    log_odds: Floats
    bias: float
    children: dict[int, int] = field(default_factory=dict)  # side -> candidate


def grow(
    corpus: Corpus,
    n_words: int,
    limits: Limits,
    scheme: Scheme,
    n_passes: int,
    seed: int,
    max_rows: float = np.inf,
    n_steps: int = MAX_STEPS,
) -> Router:
    """Return the tree that always splits the leaf with the largest likelihood gain.

    A split that does not rank among the best so far never will, since later levels only add
    rivals. So each level opens just the children of the splits that do. A node with more than
    `max_rows` documents is split on a sample of them, which depends on their order. Each split's
    documents are reassigned `n_passes` times; 0 is the paper's method.
    """
    noise = np.random.default_rng(seed).standard_normal(n_words)
    frontier = open_root(corpus, Splitting(scheme, n_passes, noise, max_rows, n_steps))
    candidates: list[_Candidate] = []
    chosen: list[tuple[int, int]] = []
    origins = [(-1, 0)] if limits.n_leaves > 1 and limits.max_depth != 0 else []
    depth = 0
    while origins:
        corpus.report("solving moments", len(chosen) / limits.n_leaves)
        gains, sizes, masses = frontier.split()
        numbers = np.full(len(origins), -1)
        for node in np.flatnonzero((gains > 0) & (sizes.min(axis=0) >= limits.min_size)).tolist():
            parent, side = origins[node]
            numbers[node] = len(candidates)
            if parent >= 0:
                candidates[parent].children[side] = len(candidates)
            # Rounded, so that splits that tie are ranked by position and not by rounding error.
            candidates.append(_Candidate(float(f"{gains[node]:.9e}"), *frontier.rule(node)))
        chosen = _best_first(candidates, limits.n_leaves - 1)

        depth += 1
        has_room = np.zeros(len(candidates) + 1, dtype=bool)  # the last is for the number -1
        has_room[[number for number, _ in chosen[: limits.n_leaves - 2]]] = True
        is_open = has_room[numbers] & (sizes >= 2 * limits.min_size)
        if is_open.any() and len(chosen) == limits.n_leaves - 1:
            # No split gains more than a bit per word, so a light node cannot displace any.
            is_open &= masses * np.log(2) >= min(candidates[n].gain for n, _ in chosen)
        if depth == limits.max_depth or not is_open.any():
            break
        frontier.descend(is_open)
        origins = [(numbers[node], side) for side, node in np.argwhere(is_open).tolist()]
    split_nodes = np.array([node for _, node in chosen], dtype=np.intp)
    return _router([candidates[number] for number, _ in chosen], split_nodes, n_words)


def _best_first(candidates: list[_Candidate], n_splits: int) -> list[tuple[int, int]]:
    """Return (candidate, the tree node that it divides) in the order of splitting."""
    waiting = [(-candidates[0].gain, 0, 0)] if candidates else []
    chosen: list[tuple[int, int]] = []
    while waiting and len(chosen) < n_splits:
        _, number, node = heapq.heappop(waiting)
        for side, child in candidates[number].children.items():
            heapq.heappush(waiting, (-candidates[child].gain, child, 2 * len(chosen) + 1 + side))
        chosen.append((number, node))
    return chosen


def _router(splits: list[_Candidate], split_nodes: Ints, n_words: int) -> Router:
    log_odds = sparse.csr_array(
        (
            np.concatenate([np.empty(0), *(split.log_odds for split in splits)]),
            np.concatenate([np.empty(0, dtype=np.int32), *(split.words for split in splits)]),
            np.cumsum([0, *(len(split.words) for split in splits)]),
        ),
        shape=(len(splits), n_words),
    )
    return Router(split_nodes, log_odds, np.array([split.bias for split in splits], dtype=float))
