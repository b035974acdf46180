"""Samples and small texts for the tests of refinement."""

from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache
from unittest.mock import patch

import numpy as np
from scipy import sparse

from sklearn_hmom import HierarchicalMoMClustering, TextVectorizer
from sklearn_hmom._data.block import Block
from sklearn_hmom._data.corpus import LocalCorpus
from sklearn_hmom._data.sample import Sample
from sklearn_hmom._fit import fit_hierarchy
from sklearn_hmom._fit.options import FitOptions, Settings, prepare
from sklearn_hmom._moments.products import Scheme
from sklearn_hmom._refine.nuisances import clean
from sklearn_hmom.datasets import load_scipy_docs

N_TOPIC_WORDS, N_FUNCTION_WORDS = 600, 20


def tree(n_clusters, seed=0, **settings):
    """Return the default tree, with some of its tuned constants changed."""
    model = HierarchicalMoMClustering(n_clusters, random_state=seed)
    model._settings = replace(Settings(), **settings)
    return model


def fitted(X, n_clusters, guidance=None, *, two_levels=False):
    """Return the default fit, with the options that only TopicTree sets."""
    options = FitOptions(
        n_clusters=n_clusters,
        two_levels=two_levels,
        refine=True,
        alpha0=0.0,
        scheme=Scheme(balanced=True, has_counts=True),
        word_weights=None,
        seed=0,
        settings=Settings(),
    )
    return fit_hierarchy(prepare(sample_of(X).corpus, options, guidance))


@contextmanager
def without(*nuisances):
    """Let a fit take "copies" or "boilerplate" at their full weight."""
    stand_ins = {
        "copies": ("discounted_weights", lambda block, _: block.weights),
        "boilerplate": ("boilerplate_weights", lambda counts: np.ones(counts.shape[1])),
    }
    with ExitStack() as stack:
        for name, stand_in in map(stand_ins.get, nuisances):
            stack.enter_context(patch(f"sklearn_hmom._refine.nuisances.{name}", stand_in))
        yield


def centers_of(model):
    return model._model.assigner.stages[0].assigner


def sample_of(X, weights=None):
    """Return the rows as a sample, in their own order."""
    X = sparse.csr_array(X, dtype=float)
    weights = np.ones(X.shape[0]) if weights is None else weights
    whole = Block(X, weights)
    return Sample(LocalCorpus(blocks=()).dividing(whole), whole, 1.0)


def as_it_is(X):
    """Return the rows for a search, with nothing set aside."""
    with without("copies"):
        return clean(sample_of(X), np.ones(X.shape[1]), 0, np.inf)


def prose(n_documents=600, n_topics=4, length=25, seed=0):
    """Return bursty documents and their topics. The last columns are function words.

    Those follow one of two styles, which have nothing to do with the topics.
    """
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.full(N_TOPIC_WORDS, 0.15), n_topics) + 1 / N_TOPIC_WORDS
    target = np.arange(n_documents) % n_topics
    content = [rng.multinomial(length, rng.dirichlet(20 * topics[t])) for t in target]
    styles = rng.dirichlet(np.full(N_FUNCTION_WORDS, 8), 2)[rng.integers(2, size=n_documents)]
    return np.hstack([content, rng.multinomial(length, styles)]), target


@cache
def scipy_docs():
    """Return the counts of SciPy's docstrings, their subpackages, and the words."""
    docs, vectorizer = load_scipy_docs(), TextVectorizer()
    return vectorizer.fit_transform(docs.data), docs.target, vectorizer.get_feature_names_out()
