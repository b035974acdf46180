"""Convert the packed state of clusterers that earlier releases saved, one format at a time."""

from typing import Any

import numpy as np

from .._utils.saving import TAG, Packed, migrates, pack, unpack
from .taxonomy import Taxonomy, Theme
from .tree import leaf_paths


def clusterer_to_format_2(state: Packed) -> Packed:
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


@migrates("Centers", 2)
def _centers_to_format_3(old: Packed) -> Packed:
    fields = {name: value for name, value in old.items() if name != "least_tempering"}
    return fields | {"independence": old["least_tempering"]}


@migrates("TopicModel", 2)
def _model_to_format_3(old: Packed) -> Packed:
    """Give the assigner its one form, a `Routing`, and say whether EM corrected the topics."""
    topics, plain = (old[part]["counts"]["data"] for part in ("topics", "statistics"))
    n_clusters, n_words = old["topics"]["counts"]["shape"]
    assigner, targets = old["assigner"], np.arange(n_clusters)
    while assigner[TAG] == "Grouped":
        assigner, targets = assigner["finer"], targets[assigner["groups"]]
    every_word = old["vocabulary"] | {
        "words": np.arange(n_words),
        "n_features": n_words,
        "has_counts": True,
    }
    only = {TAG: "Stage", "vocabulary": every_word, "assigner": assigner, "targets": targets}
    stages = assigner["stages"] if assigner[TAG] == "Edited" else (only,)
    return old | {
        "assigner": {TAG: "Routing", "stages": tuple(map(_with_own_emphasis, stages))},
        "is_em_corrected": not np.array_equal(topics, plain),
    }


def _with_own_emphasis(stage: Packed) -> Packed:
    assigner = stage["assigner"]
    if assigner[TAG] != "Emphasized":
        return stage
    return stage | {"assigner": assigner["inner"], "emphasis": assigner["emphasis"]}


@migrates("TopicModel", 3)
def _model_to_format_4(old: Packed) -> Packed:
    """Move the ids and names out of the tree, into a `Taxonomy`."""
    routing = old["assigner"] | {"n_clusters": old["topics"]["counts"]["shape"][0]}
    if old["tree"] is None:  # with no numbers of rows to compare, its weights give the sizes
        return old | {"assigner": routing, "is_weighted": old.get("usage") is not None}
    shape = dict(old["tree"])
    names, ids, next_id = shape.pop("names"), shape.pop("ids").tolist(), shape.pop("next_id")
    new_ids, heirs = shape.pop("new_ids", ()), shape.pop("heirs", ())
    tree = unpack(shape)
    themes = tuple(
        Theme(id_, names[leaf], bool(names[leaf]))
        for id_, leaf in zip(ids, tree.leaves, strict=True)
    )
    taxonomy = Taxonomy(themes, next_id, new_ids=new_ids, heirs=heirs)
    below = leaf_paths(tree).T.tocsr()
    for node in tree.splits.tolist():
        if names[node]:
            taxonomy = taxonomy.with_group(below[[node]].indices, name=names[node], is_given=True)
    return (
        old
        | {"assigner": routing, "tree": shape, "taxonomy": pack(taxonomy)}
        | {
            "is_weighted": old.get("usage") is not None
            and _was_weighted(old, tree.n_node_samples[tree.leaves])
        }
    )


def _was_weighted(old: Packed, n_rows: Any) -> bool:
    """Tell from the sums whether sample weights were used, which format 3 did not record.

    Without weights, every word is used by a whole number of documents, and a cluster's weight is
    below its `n_rows` only in the few that took the empty rows.
    """
    weights, uses = old["statistics"]["sizes"], unpack(old["usage"]).counts.sum(axis=0)
    most_agree = np.mean(abs(n_rows - weights) < 1) >= 0.5 or len(n_rows) == 1
    n_missing = n_rows.sum() - round(weights.sum())
    is_explained = n_missing == 0 or (n_missing > 0 and old.get("has_blanks", True))
    return not (np.allclose(uses, uses.round(), rtol=1e-9, atol=0) and most_agree and is_explained)


@migrates("Recent", 3)
def _recent_to_format_4(old: Packed) -> Packed:
    """The words of the candidates that format 3 kept waiting are in `usage` too."""
    return {name: value for name, value in old.items() if name != "candidates"}
