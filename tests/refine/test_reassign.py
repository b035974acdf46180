"""Reassignment against brute force, and the constants that shape it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from refining import as_it_is, centers_of, prose, scipy_docs, tree, without
from scipy.linalg import block_diag
from sklearn.metrics import adjusted_rand_score

from sklearn_hmom._fit.options import Settings
from sklearn_hmom._model.centers import Emphasis
from sklearn_hmom._numeric.judge import Judge
from sklearn_hmom._refine.reassign import Scoring, reassign

ODDS = 2.0


def reassigned(X, labels, n_passes, **options):
    reading = Scoring(Emphasis(np.ones(X.shape[1])), ODDS, 0.0)
    return reassign(as_it_is(X), labels, reading, 1, 0, n_passes=n_passes, contrast=6, **options)[0]


def corpus(n_documents):
    X, target = prose(n_documents)
    return X[:, X.any(axis=0)], target


def rows_judged(monkeypatch):
    """Return a list that gets the number of rows in each pass from now on."""
    judged, choose = [], Judge.choose

    def counted(*args):
        verdict = choose(*args)
        judged.append(len(verdict.best))
        return verdict

    monkeypatch.setattr(Judge, "choose", counted)
    return judged


def one_pass_by_refitting(X, labels):
    """Score each row against centers that are summed anew without it."""
    damped = X / np.sqrt(X.sum(axis=1, keepdims=True))
    members = np.eye(labels.max() + 1)[labels]
    masses = members.T @ damped.sum(axis=1)
    smoothing = ODDS * np.sqrt(masses * masses.mean())
    background = (damped.sum(axis=0) / damped.sum() + 1 / X.shape[1]) / 2
    best = []
    for row, document in enumerate(damped):
        centers = np.delete(members, row, 0).T @ np.delete(damped, row, 0)
        centers += np.outer(smoothing, background)
        best.append(np.argmax(np.log(centers / centers.sum(axis=1, keepdims=True)) @ document))
    return np.array(best)


@pytest.mark.parametrize("n_passes", [1, 2, 3])
def test_each_pass_equals_refitting_without_the_row(n_passes):
    X, _ = corpus(120)
    history = [np.random.default_rng(0).integers(3, size=120)]
    for _ in range(n_passes):
        history.append(one_pass_by_refitting(X, history[-1]))
    assert np.mean(history[-1] != history[-2]) > 0.02
    assert_array_equal(reassigned(X, history[0], n_passes)[0], history[-1])


def test_the_default_number_of_passes_repairs_what_one_cannot():
    X, target = corpus(400)
    rng = np.random.default_rng(0)
    start = np.where(rng.random(400) < 0.25, target, rng.integers(4, size=400))
    once, by_default = (reassigned(X, start, n)[0] for n in (1, Settings().n_passes))
    assert adjusted_rand_score(target, once) < 0.6
    assert adjusted_rand_score(target, by_default) > 0.8


def test_centers_count_a_document_by_the_root_of_its_length():
    X = np.array([[4, 0, 0, 0], [50, 50, 0, 0], [1, 3, 0, 0], [0, 0, 9, 0], [0, 0, 8, 8]])
    centers = reassigned(X, np.array([0, 0, 0, 1, 1]), 1)[1].centers
    assert_allclose(centers.statistics.counts.toarray(), [[7.5, 6.5, 0, 0], [0, 0, 5, 2]], 1e-6)


def test_a_fit_damps_long_documents_in_its_centers():
    X, _ = prose(200)
    with without("copies"):
        centers = centers_of(tree(4).fit(X))
    values = X[:, X.any(axis=0)] ** centers.emphasis.power * centers.emphasis.weights
    assert centers.emphasis.power < 0.8
    assert centers.statistics.masses.sum() == pytest.approx(np.sqrt(values.sum(axis=1)).sum())


def test_probabilities_are_calibrated_on_unseen_text():
    X, target = prose(1600, length=10)
    model = tree(4).fit(X[:800])
    topic_of = [np.bincount(target[:800][model.labels_ == c]).argmax() for c in range(4)]
    probabilities = model.transform(X[800:])
    right = np.take(topic_of, probabilities.argmax(axis=1)) == target[800:]
    assert 0.6 < right.mean() < 0.9
    assert probabilities.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.17)


def test_a_typical_document_leads_its_average_cluster_by_six_nats():
    X = scipy_docs()[0]
    logs = np.log(tree(8).fit(X).transform(X))
    assert 6 < np.mean(logs.max(axis=1) - logs.mean(axis=1)) < 8  # a little more, once fitted


def test_middle_passes_skip_settled_documents_and_end_in_the_same_place(monkeypatch):
    X, target = corpus(600)
    start = np.where(np.arange(600) % 4, target, np.roll(target, 1))
    expected, judged = reassigned(X, start, 4)[0], rows_judged(monkeypatch)
    assert adjusted_rand_score(expected, reassigned(X, start, 4, border=Settings.border)[0]) > 0.98
    assert judged[0] == judged[3] == 600
    assert max(judged[1:3]) < 300


@pytest.mark.parametrize("n_passes", [30, 31])
def test_passes_that_would_only_repeat_themselves_are_skipped(monkeypatch, n_passes):
    X = block_diag(corpus(120)[0], np.ones((2, 5)))  # the last two follow each other forever
    history = [np.append(np.random.default_rng(0).integers(3, size=120), [0, 1])]
    for _ in range(n_passes):
        history.append(reassigned(X, history[-1], 1)[0])
    assert (history[-1] != history[-2]).any()
    judged = rows_judged(monkeypatch)
    assert_array_equal(reassigned(X, history[0], n_passes)[0], history[-1])
    assert len(judged) < 20
