"""Outlier scores rank strays first, fitted or new, long or short."""

from dataclasses import replace

import dask.array as da
import numpy as np
import pytest
from models import each_model
from numpy.testing import assert_allclose
from saving import load
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import roc_auc_score

from sklearn_hmom import HierarchicalMoMClustering
from sklearn_hmom._data.block import Block
from sklearn_hmom.datasets import make_nested_topics

RNG = np.random.default_rng(0)
TOPICS = RNG.dirichlet(np.full(1000, 0.05), 5)


def draw(topics, lengths=(8, 200)):
    sizes = np.geomspace(*lengths, len(topics)).astype(int)
    return sparse.csr_array(RNG.multinomial(RNG.permutation(sizes), TOPICS[topics]))


TRAINING = draw(np.arange(400) % 4)
NEW, IS_STRAY = draw(np.arange(200) % 5), np.arange(200) % 5 == 4


@pytest.fixture(scope="module")
def model():
    return HierarchicalMoMClustering(4).fit(TRAINING)


@each_model()
@pytest.mark.parametrize("tfidf", [False, True])
def test_a_new_theme_scores_high_at_any_length(make, tfidf):
    weigh = TfidfTransformer().fit(TRAINING).transform if tfidf else lambda X: X
    scores = make(4).fit(weigh(TRAINING)).outlier_scores(weigh(NEW))
    assert roc_auc_score(IS_STRAY, scores) > 0.99
    assert 0.3 < np.median(scores[~IS_STRAY]) < 0.7


@pytest.mark.parametrize("n_clusters", [1, 4])
def test_fitted_strays_do_not_vouch_for_themselves(n_clusters):
    strays = sparse.csr_array(RNG.multinomial(40, np.full(1000, 1e-3), 8))
    X = sparse.vstack([TRAINING, strays])
    scores = HierarchicalMoMClustering(n_clusters).fit(X).outlier_scores(X)
    assert roc_auc_score(np.arange(408) >= 400, scores) > 0.98


def test_a_small_cluster_of_strays_still_scores_high():
    X = sparse.vstack([TRAINING, draw(np.full(12, 4))])
    model = HierarchicalMoMClustering(5).fit(X)
    assert np.sum(model.labels_ == model.labels_[-1]) == 12
    assert roc_auc_score(np.arange(412) >= 400, model.outlier_scores(X)) > 0.95


def test_a_cluster_that_holds_most_documents_has_typical_words():
    topics = 1 * (np.arange(400) % 10 == 0)
    scores = HierarchicalMoMClustering(2).fit(draw(topics)).outlier_scores(NEW)
    assert scores[::5].max() < scores[IS_STRAY].min()
    assert np.median(scores[::5]) < 0.6


def test_repeats_tell_where_every_document_has_every_word():
    corpus = make_nested_topics(document_length=2000, random_state=0)
    is_known = corpus.target < 4
    model = HierarchicalMoMClustering(4).fit(corpus.data[is_known])
    assert roc_auc_score(~is_known, model.outlier_scores(corpus.data)) > 0.95


def test_unknown_words_count_against_a_document_and_scale_does_not(model):
    scores, unknown = model.outlier_scores(NEW), model.components_.max(axis=0) < 1e-15
    assert_allclose(model.outlier_scores(NEW * 7), scores)
    assert (model.outlier_scores(NEW.toarray() + unknown) > scores)[~IS_STRAY].all()
    assert_allclose(model.outlier_scores([unknown, 0 * unknown]), 1)


def test_the_scale_of_the_weights_hardly_matters(model):
    with pytest.warns(UserWarning, match="sample_weight"):
        light = HierarchicalMoMClustering(4).fit(TRAINING, sample_weight=np.full(400, 1e-3))
    assert_allclose(light.outlier_scores(NEW), model.outlier_scores(NEW), atol=0.1)


def test_a_dask_array_gets_lazy_scores(model):
    lazy = model.outlier_scores(da.from_array(NEW.toarray(), chunks=(70, 1000)))
    assert_allclose(lazy.compute(), model.outlier_scores(NEW))


@pytest.mark.parametrize("name", ["tree", "cut", "flat", "lda", "tfidf"])
def test_models_of_format_1_score_shuffled_documents_higher(name):
    old, X, _ = load("format-1-text")[name]
    shuffled = np.random.default_rng(0).permuted(X, axis=1)
    assert old.outlier_scores(shuffled).mean() > old.outlier_scores(X).mean() + 0.05


def test_counts_can_stand_in_for_the_documents_that_format_1_did_not_count(model):
    estimated = replace(model._model, usage=None, word_weights=None).outliers
    scores = estimated.scores(Block(NEW * 1.0, np.ones(200)))
    assert_allclose(scores, model.outlier_scores(NEW), atol=0.1)


def test_an_unfitted_model_says_so():
    with pytest.raises(NotFittedError):
        HierarchicalMoMClustering().outlier_scores(NEW)
