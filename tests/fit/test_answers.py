"""Stock answers: documents that are given again and again."""

import numpy as np
import pytest
from refining import prose
from sklearn.metrics import adjusted_rand_score

from sklearn_hmom import HierarchicalMoMClustering as Tree
from sklearn_hmom import TextVectorizer

THINGS = [
    "salary",
    "commute",
    "manager",
    "training",
    "canteen",
    "hours",
    "parking",
    "pension",
    "holidays",
    "noise",
]
MESSAGES = [
    "door {} opened",
    "door {} forced",
    "pump {} pressure low",
    "valve {} closed by operator",
    "sensor {} gave no reading",
    "tank {} is full",
]


def answers(n_things, frames, n_documents=600):
    rng = np.random.default_rng(0)
    target = rng.integers(n_things, size=n_documents)
    texts = [rng.choice(frames).format(THINGS[thing]) for thing in target]
    return TextVectorizer().fit_transform(texts), target


@pytest.mark.parametrize("n_things", [2, 10])
@pytest.mark.parametrize(
    "frames", [["{}"], ["{}", "{}", "the {}", "my {}", "i think {}", "{} is bad"]]
)
def test_each_answer_gets_a_cluster_with_its_variants(n_things, frames):
    X, target = answers(n_things, frames)
    for n_clusters in "auto", n_things:
        assert adjusted_rand_score(target, Tree(n_clusters).fit_predict(X)) == 1


@pytest.mark.parametrize("n_numbers", [1, 10**6])
def test_fixed_messages_get_a_cluster_each_with_or_without_a_serial_number(n_numbers):
    rng = np.random.default_rng(0)
    target = rng.integers(len(MESSAGES), size=600)
    texts = [MESSAGES[kind].format(10 + rng.integers(n_numbers)) for kind in target]
    labels = Tree("auto").fit_predict(TextVectorizer().fit_transform(texts))
    assert adjusted_rand_score(target, labels) == 1


def test_variants_are_parted_if_more_clusters_are_asked_for():
    X, _ = answers(2, ["{}", "the {}", "{} is bad"])
    assert Tree(4).fit(X).n_clusters_ == 4


def test_whole_weights_are_copies_and_the_fractions_of_a_survey_are_not():
    assert Tree("auto").fit(np.eye(5), sample_weight=np.full(5, 20)).n_clusters_ == 5
    X, _ = prose(40, n_topics=3, length=150)
    assert Tree("auto").fit(X, sample_weight=np.full(40, 812.5)).n_clusters_ == 3
