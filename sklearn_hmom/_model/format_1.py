"""Convert the packed state of a clusterer from format 1 to format 2."""

from typing import Any

import numpy as np

from .._utils.saving import TAG

Packed = dict[str, Any]


def migrate_clusterer(state: Packed) -> Packed:
    """Gather the four fitted attributes of format 1 into one `TopicModel`."""
    if "labels_" not in state:
        return state
    state = dict(state)
    state.pop("n_clusters_", None)
    topics, tree = state.pop("_topics"), state.pop("tree_", None)
    # Format 1 kept shares only. Taking each row for one document gives them a scale.
    sizes = topics["weights"] * len(state["labels_"])
    state["_model"] = {
        TAG: "TopicModel",
        "vocabulary": state.pop("_vocabulary"),
        "statistics": _statistics(topics["counts"], sizes),
        "topics": topics,
        "assigner": _assigner(state.pop("_assigner"), topics["counts"]["data"].sum()),
        "tree": None if tree is None else _tree(tree),
    }
    return state


def _statistics(counts: Packed, sizes: Any) -> Packed:
    return {TAG: "Statistics", "counts": counts, "sizes": sizes}


def _assigner(old: Packed, n_words: float) -> Packed:
    if old[TAG] == "Grouped":
        return {TAG: "Grouped", "finer": _assigner(old["uncut"], n_words), "groups": old["groups"]}
    if old[TAG] == "Centres":
        return {
            TAG: "Centers",
            "statistics": _statistics(_damped(old["counts"], old["sizes"], n_words), old["sizes"]),
            "odds": old["odds"],
            "sharpness": old["sharpness"],
            "least_tempering": 1 - old["odds"] / 9,  # format 1 derived it from odds of at most 9
        }
    return old


def _damped(counts: Packed, sizes: Any, n_words: float) -> Packed:
    """Put centers on the scale of damped documents, to which an update adds.

    Those of a sampled corpus were scaled up to its `n_words`. Only ratios decide a prediction,
    and a power of 2 leaves them exact.
    """
    if not np.isclose(counts["data"].sum(), n_words):
        return counts
    damping = 2.0 ** -np.rint(np.log2(n_words / sizes.sum()) / 2)
    return counts | {"data": counts["data"] * damping}


def _tree(old: Packed) -> Packed:
    n_leaves, n_nodes = len(old["leaves"]), len(old["parent"])
    return old | {"ids": np.arange(n_leaves), "next_id": n_leaves, "names": (None,) * n_nodes}
