"""A saved state that is damaged, or of an unknown format, is refused."""

import copy
import pickle
from functools import reduce
from operator import getitem

import numpy as np
import pytest

from sklearn_hmom import HierarchicalMoMClustering
from sklearn_hmom.datasets import make_single_topic

X = make_single_topic(200, n_topics=4, random_state=0).data
STATE = HierarchicalMoMClustering(4).fit(X).cut(3).__getstate__()
REMOVE = object()


def loaded_with(path, change):
    """Load the state after changing the part at a dotted path."""
    state = copy.deepcopy(STATE)
    *parents, name = (int(part) if part.isdigit() else part for part in path.split("."))
    holder = reduce(getitem, parents, state)
    if change is REMOVE:
        del holder[name]
    else:
        holder[name] = change(holder[name])
    model = object.__new__(HierarchicalMoMClustering)
    model.__setstate__(state)
    return model


def test_the_undamaged_state_loads():
    model = loaded_with("labels_", np.copy)
    assert np.array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("change", [REMOVE, str, lambda _: 0, lambda _: None])
def test_an_unknown_format_is_refused(change):
    with pytest.raises(ValueError, match=r"unknown format.*fit the model again"):
        loaded_with("_format_version", change)


@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("_model", REMOVE),
        ("labels_", REMOVE),
        ("labels_", lambda labels: labels + 1),
        ("n_features_in_", lambda width: width - 1),
        ("_model.topics", REMOVE),
        ("_model.topics.__record__", str.lower),
        ("_model.topics.weights", lambda weights: weights[1:]),
        ("_model.topics.counts.indices", lambda indices: indices + 10**6),
        ("_model.statistics.counts.data", lambda data: data * np.nan),
        ("_model.vocabulary.words", lambda words: words[1:]),
        ("_model.assigner.stages.0.targets", lambda targets: targets[1:]),
        ("_model.assigner.stages.0.assigner.emphasis.weights", lambda weights: weights[1:]),
        ("_model.tree.parent", lambda parent: parent[::-1]),
        ("_model.tree.leaves", lambda leaves: leaves * 0),
        ("_format_version", lambda _: 1),
    ],
)
def test_damage_is_refused(path, change):
    with pytest.raises(ValueError, match=r"is damaged: .*Load another copy"):
        loaded_with(path, change)


def test_an_unfitted_estimator_of_format_1_gains_the_new_parameters():
    state = HierarchicalMoMClustering(5).__getstate__() | {"_format_version": 1}
    del state["word_weights"], state["alpha0"]
    model = object.__new__(HierarchicalMoMClustering)
    model.__setstate__(state)
    assert model.get_params() == HierarchicalMoMClustering(5).get_params()
    assert repr(pickle.loads(pickle.dumps(model))) == "HierarchicalMoMClustering(n_clusters=5)"
