"""Made-up texts, and trees of them, for the tests of the codebook."""

import pickle
from functools import cache
from zlib import crc32

import numpy as np
import pandas as pd

from sklearn_hmom import TopicTree, topic_info
from sklearn_hmom.datasets import make_survey, make_tickets

MADE_UP, SURVEY = make_tickets(1200), make_survey(1000)
TICKETS, ANSWERS = pd.Series(MADE_UP.data), pd.Series(SURVEY.data)
TRUTH = pd.Series(np.array(MADE_UP.target_names, dtype=object)[MADE_UP.target])
IS_JUNE = np.datetime64("2026-06-01") <= MADE_UP.dates
FOREIGN = "firmware router bricked reboot antenna modem ethernet bluetooth pairing socket"


def named_by_truth(tree, truth):
    """Give each theme the name that most of its documents have, and merge those with one name."""
    votes = pd.crosstab(tree.labels_, np.asarray(truth)).drop(tree.other_cluster_, errors="ignore")
    ids = pd.Series(tree.cluster_ids_[votes.index], votes.idxmax(axis=1).to_numpy())
    for name, same in ids.groupby(level=0):
        clusters = np.flatnonzero(np.isin(tree.cluster_ids_, same)).tolist()
        tree = tree.merge(clusters, name=name) if clusters[1:] else tree.rename({clusters[0]: name})
    return tree


@cache
def ticket_tree():
    """Return a tree of January to May, with the true names. Update only a copy of it."""
    return named_by_truth(TopicTree(9).fit(TICKETS[~IS_JUNE]), TRUTH[~IS_JUNE])


@cache
def survey_tree():
    truth = np.array(SURVEY.target_names)[SURVEY.target]
    return named_by_truth(TopicTree(14, passages=True).fit(ANSWERS), truth)


def foreign(n, seed=0, opening=""):
    rng = np.random.default_rng(seed)
    return [opening + " ".join(rng.choice(FOREIGN.split(), 5, replace=False)) for _ in range(n)]


def names(tree, X):
    return tree.cluster_names_[tree.predict(X)].tolist()


def tags(tree, X):
    return [set(tree.cluster_names_[row > 0]) for row in tree.tag(X).toarray()]


def sizes(tree, X=None, **options):
    return topic_info(tree, X, **options).set_index("name")["size"].to_dict()


def identity(tree):
    return set(zip(tree.cluster_ids_, tree.cluster_names_, tree.cluster_categories_, strict=True))


def saved(tree):
    return pickle.loads(pickle.dumps(tree))


def encode(texts):
    """Add up a random vector for each word."""
    return np.array([sum(map(_vector, text.lower().split()), np.zeros(48)) for text in texts])


@cache
def _vector(word):
    return np.random.default_rng(crc32(word.strip(".,?!;").encode())).normal(size=48)
