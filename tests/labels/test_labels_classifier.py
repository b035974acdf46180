"""Each step that makes TopicClassifier accurate, or its probabilities honest."""

import copy
import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from sklearn_hmom import TextVectorizer, TopicClassifier
from sklearn_hmom._labels import decider, features, linear, scope
from sklearn_hmom.datasets import load_scipy_docs


def planted(classes, length, seed=0, purity=0.5):
    """Documents that draw from their class's 100 words, and otherwise from the first 500."""
    rng, shape = np.random.default_rng(seed), (len(classes), length)
    own = 100 * classes[:, None] + rng.integers(100, size=shape)
    words = np.where(rng.random(shape) < purity, own, rng.integers(500, size=shape))
    ends = length * np.arange(len(classes) + 1)
    return sp.csr_array((np.ones(words.size), words.ravel(), ends), (len(classes), 600))


def only(y, rows):
    known = np.full(len(y), -1)
    known[rows] = y[rows]
    return known


@pytest.fixture(scope="module")
def docs():
    docs = load_scipy_docs()
    X = TextVectorizer().fit_transform(docs.data)
    return X, docs.target, TopicClassifier(unlabeled=-1).fit(X, docs.target)


@pytest.fixture(scope="module")
def openings():
    """The same texts cut short. On the whole ones, every model is near its ceiling."""
    docs = load_scipy_docs()
    X = TextVectorizer().fit_transform(" ".join(text.split()[:15]) for text in docs.data)
    return X, docs.target, TopicClassifier(unlabeled=-1).fit(X, docs.target)


def draws(y, n_labels):
    return [np.random.default_rng(seed).choice(len(y), n_labels, False) for seed in range(6)]


def accuracy(model, X, y, n_labels):
    model = copy.copy(model)
    return np.mean(
        [model.refit_labels(X, only(y, rows)).score(X, y) for rows in draws(y, n_labels)]
    )


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize(("n_labels", "lead"), [(16, 0.1), (160, 0.01)])
def test_it_leads_a_linear_svm_on_real_text(openings, n_labels, lead):
    X, y, model = openings
    tfidf, svm = (
        TfidfTransformer(sublinear_tf=True).fit_transform(X),
        LinearSVC(class_weight="balanced"),
    )
    peer = np.mean([svm.fit(tfidf[rows], y[rows]).score(tfidf, y) for rows in draws(y, n_labels)])
    assert accuracy(model, X, y, n_labels) > peer + lead


def test_several_trees_beat_one(openings, monkeypatch):
    X, y, _ = openings

    def over_seeds():
        models = (TopicClassifier(-1, random_state=seed).fit(X, y) for seed in range(5))
        return np.mean([accuracy(model, X, y, 80) for model in models])

    several = over_seeds()
    monkeypatch.setattr(features, "TREE_SIZES", features.TREE_SIZES[:1])
    assert several > over_seeds() + 0.005


def test_topic_features_are_fourth_roots_so_that_runners_up_count(docs):
    X, _, model = docs
    describer, roots = model._describer, model.transform(X[:50]) ** 0.25
    roots = np.maximum(roots - np.sort(roots)[:, [-13]], 0)
    found = describer.describe(sp.csr_array(X[:50]))[:, describer.n_words :].toarray()
    assert_allclose(found[:, : roots.shape[1]], normalize(roots) * describer.scales[0], atol=1e-6)


def test_fourth_roots_beat_plain_proportions(openings, monkeypatch):
    X, y, model = openings
    with_roots, leading = accuracy(model, X, y, 80), features._leading_topics
    monkeypatch.setattr(features, "_leading_topics", lambda theta: leading(theta**4))
    assert with_roots > accuracy(TopicClassifier(unlabeled=-1).fit(X, y), X, y, 80) + 0.005


def test_unlabeled_rows_teach_the_words_that_no_label_covers():
    # Without topics, only the third row links word 2 to class 0, and the fourth word 3 to class 1.
    words = sp.csr_array([[1.0, 0, 0, 0], [0, 1, 0, 0], [0.7, 0, 0.7, 0], [0, 0.7, 0, 0.7]])
    corpus = linear.Examples(
        sp.hstack([words, np.zeros((4, 1))], "csr"), np.array([0, 1, -1, -1]), np.ones(4), 4
    )
    examples = corpus.take([0, 1])
    familiarity = scope.measure_familiarity(examples, corpus, np.zeros(4, dtype=int), None)
    fitted, _ = decider.learn(examples, corpus, familiarity, np.zeros(2, dtype=bool))
    scores = fitted.coefficients[2:4] + fitted.intercepts
    assert (np.diag(scores) > np.diag(scores[:, ::-1]) + 0.05).all()


def test_ridge_and_its_held_out_scores_are_those_of_refitting():
    rng = np.random.default_rng(0)
    features = rng.random((12, 20))
    labels, weights = np.arange(12) % 3, rng.integers(1, 4, 12)
    examples = linear.Examples(sp.csr_array(features), labels, weights, 10)
    scorer, held_out = decider.fit_scorer(examples)

    def refit(rows):
        design = np.c_[features, np.full(12, linear.CONSTANT**0.5)]
        ridge = Ridge(decider.PENALTY, fit_intercept=False)
        return ridge.fit(design[rows], np.eye(3)[labels[rows]] - 1 / 3, weights[rows]).predict(
            design
        )

    assert_allclose(scorer.scores(examples.features), refit(slice(None)))
    assert_allclose(held_out.scores, [refit(np.arange(12) != row)[row] for row in range(12)])


@pytest.mark.parametrize("n_rows", [600, 4000], ids=["ridge", "svm"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_words_take_over_for_classes_that_cut_across_the_topics(n_rows, n_classes):
    y = np.random.default_rng(1).integers(n_classes, size=n_rows + 300)
    cues = sp.csr_array((np.ones(len(y)), (np.arange(len(y)), 500 + y)), (len(y), 600))
    X = planted(np.arange(len(y)) % 5, 10) + cues
    model = TopicClassifier().fit(X[300:], y[300:])
    assert model.score(X[:300], y[:300]) > 0.98
    assert np.median(model.predict_proba(X[:300]).max(axis=1)) > 0.95


def test_many_labels_need_no_matrix_of_labels_by_labels():
    y = np.arange(8000) % 4
    X = planted(y, 8, purity=0.4)
    model = TopicClassifier().fit(X, y)
    tracemalloc.start()
    model.refit_labels(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000**2  # an eighth of that matrix
    new = planted(y, 8, seed=1, purity=0.4)
    assert model.predict_proba(new).max(axis=1).mean() == pytest.approx(
        model.score(new, y), abs=0.03
    )


@pytest.mark.parametrize("noise", [0, 0.3, 1])
def test_confidence_follows_accuracy(noise):
    rng, truth = np.random.default_rng(0), np.arange(1500) % 4
    y = np.where(rng.random(1500) < noise, rng.integers(4, size=1500), truth)
    X = planted(truth, 15)
    model = TopicClassifier(unlabeled=-1).fit(X, only(y, slice(400)))
    confidence = model.predict_proba(X[400:]).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(X[400:], y[400:]), abs=0.07)


def test_keywords_and_lone_labels_do_not_set_the_confidence():
    def sharpness(labels, lengths):
        scores = np.eye(40)[np.arange(40) // 4] - 1 / 40
        return decider.fit_sharpness(decider.HeldOut(-scores, labels, np.ones(40), lengths), 30)

    usual, full = np.exp(decider.USUAL_LOG_SHARPNESS), np.full(40, 30)
    assert sharpness(np.arange(40) // 4, full) < usual / 5
    assert sharpness(np.arange(40) // 4, np.ones(40)) == pytest.approx(usual, rel=0.05)
    assert sharpness(np.arange(40), full) == pytest.approx(usual)


def test_a_rare_class_labeled_as_often_as_the_others_is_not_flooded(monkeypatch):
    y = np.repeat(np.arange(4), [50, 1000, 1000, 1000])
    X, known = planted(y, 12), only(y, np.add.outer([0, 50, 1050, 2050], np.arange(20)))
    models = [TopicClassifier(unlabeled=-1, random_state=seed).fit(X, known) for seed in range(3)]

    def false_alarms():
        return [np.sum(model.predict(X[50:]) == 0) for model in models]

    corrected = max(false_alarms())
    assert max(model.class_shares_[0] for model in models) < 0.04
    monkeypatch.setattr(decider, "MIN_SURPRISE", 1e9)
    for model in models:
        model.refit_labels(X, known)
    assert corrected < 15 < np.mean(false_alarms()) / 2


def test_labels_drawn_at_random_leave_the_shares_alone(docs):
    X, y, model = docs
    model = copy.copy(model)
    boosts = [model.refit_labels(X, only(y, rows))._decider.boosts for rows in draws(y, 80)]
    assert np.mean(np.concatenate(boosts) == 1) > 0.8


def test_empty_and_off_topic_documents_are_not_confident():
    y = np.repeat([0, 1], [540, 60])
    X = planted(y, 30, purity=0.8)
    model = TopicClassifier(unlabeled=-1).fit(X, only(y, slice(None, None, 5)))
    assert np.median(model.predict_proba(X).max(axis=1)) > 0.95

    empty_and_unknown = sp.csr_array(([1.0], ([1], [599])), (2, 600))
    assert_allclose(model.predict_proba(empty_and_unknown), [[0.7, 0.3]] * 2, atol=0.01)
    assert_array_equal(model.predict(empty_and_unknown), 0)
    off_topic = planted(np.full(100, 3), 30, purity=0.9)
    assert np.mean(model.predict_proba(off_topic).max(axis=1) > 0.9) < 0.05


def test_a_theme_that_no_label_reaches_has_no_class_and_no_confidence():
    y = np.arange(400) % 4
    model = TopicClassifier(unlabeled=-1).fit(planted(y, 30, purity=1), only(y, [0, 1, 2, 4, 5, 6]))
    by_row = model.topic_labels_[model.clusterer_.labels_]
    assert list(by_row) == [0, 1, 2, None] * 100
    assert model.predict_proba(planted(y, 30, seed=1, purity=1)[y == 3]).max() < 0.5


def test_self_training_does_not_grow_a_chance_leaning_into_confidence():
    y = np.arange(400) % 4
    X, known = planted(y, 30, purity=1), only(y, [0, 1, 2, 4, 5, 6])
    models = [TopicClassifier(unlabeled=-1, random_state=seed).fit(X, known) for seed in range(5)]
    assert np.median([model.predict_proba(X[y == 3]).max() for model in models]) < 0.4


def test_one_label_per_class_is_never_sure():
    y = np.arange(200) % 2
    X = planted(y, 30, purity=1)
    model = TopicClassifier(unlabeled=-1).fit(X, only(y, [0, 1]))
    assert model.score(X, y) == 1
    assert model.predict_proba(X).max() == pytest.approx(0.75, abs=0.01)
    assert model.refit_labels(X, only(y, range(4))).predict_proba(X).max() > 0.9
