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
        "assigner": _assigner(state.pop("_assigner")),
        "tree": None if tree is None else _tree(tree),
    }
    return state


def _statistics(counts: Packed, sizes: Any) -> Packed:
    return {TAG: "Statistics", "counts": counts, "sizes": sizes}


def _assigner(old: Packed) -> Packed:
    if old[TAG] == "Grouped":
        return {TAG: "Grouped", "finer": _assigner(old["uncut"]), "groups": old["groups"]}
    if old[TAG] == "Centres":
        return {
            TAG: "Centers",
            "statistics": _statistics(old["counts"], old["sizes"]),
            "odds": old["odds"],
            "sharpness": old["sharpness"],
            "least_tempering": 1 - old["odds"] / 9,  # format 1 derived it from odds of at most 9
        }
    return old


def _tree(old: Packed) -> Packed:
    n_leaves, n_nodes = len(old["leaves"]), len(old["parent"])
    return old | {"ids": np.arange(n_leaves), "next_id": n_leaves, "names": (None,) * n_nodes}
