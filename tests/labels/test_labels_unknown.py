"""Documents of no known class, and the words behind a prediction."""

import copy
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import get_scorer, log_loss, make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from test_labels_classifier import only, planted

from sklearn_hmom import (
    LabeledKFold,
    TextVectorizer,
    TopicClassifier,
    document_info,
    export_text,
    suggest_documents,
    with_keywords,
)
from sklearn_hmom._labels import scope
from sklearn_hmom.datasets import load_scipy_docs, make_tickets

# Themes 0 and 1 have labels. Theme 2 is large and 3 small, and 4 appears only after the fit.
THEMES = np.resize([0, 1, 2, 0, 1, 2, 2, 3], 640)
X = planted(THEMES, 20, purity=0.8)
Y = only(THEMES, np.flatnonzero(THEMES < 2)[:24])
TRUTH = np.where(THEMES < 2, THEMES, -2)


@pytest.fixture(scope="module")
def fitted():
    return TopicClassifier(unlabeled=-1, unknown=-2).fit(X, Y)


@pytest.fixture
def model(fitted):
    return copy.copy(fitted)


@pytest.fixture(scope="module")
def docs():
    docs = load_scipy_docs()
    X = TextVectorizer().fit_transform(" ".join(text.split()[:30]) for text in docs.data)
    return X, docs.target, TopicClassifier(unlabeled=-1, unknown=-2).fit(X, docs.target // 2)


def halves(y):
    """Twelve labels for each of half the classes."""
    for seed in range(6):
        rng = np.random.default_rng(seed)
        rows = [rng.choice(np.flatnonzero(y == c), 12, False) for c in rng.permutation(8)[:4]]
        yield only(y, np.ravel(rows))


def test_themes_with_no_label_are_unknown(model):
    assert model.classes_.tolist() == [-2, 0, 1]
    assert np.mean(model.predict(X) == TRUTH) > 0.96
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert_allclose(model.class_shares_, [0.5, 0.25, 0.25], atol=0.07)
    assert np.mean(model.topic_labels_[model.clusterer_.labels_] == TRUTH) > 0.99
    assert "-2" in export_text(model)
    assert model.score(X, THEMES) == model.score(X, TRUTH) > 0.96
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), model.predict_proba(X))


def test_strays_after_the_fit_are_unknown_and_nothing_else_is(model):
    model.refit_labels(X, only(THEMES, slice(64)))
    assert model.score(planted(THEMES, 20, seed=1, purity=0.8), THEMES) > 0.96
    assert np.mean(model.predict(planted(np.full(200, 4), 20, purity=0.8)) == -2) > 0.9
    assert_allclose(model.predict_proba(np.zeros((1, 600))), [[1, 0, 0, 0, 0]], atol=1e-9)


def test_strays_are_unknown_where_one_theme_is_the_whole_corpus():
    themes = np.zeros(400, dtype=int)
    model = TopicClassifier(unknown=-2).fit(planted(themes, 30, purity=0.8), themes)
    assert np.mean(model.predict(planted(themes + 3, 30, purity=0.9)) == -2) > 0.9
    assert np.mean(model.predict(planted(themes, 30, seed=1, purity=0.8)) == -2) < 0.02


def test_a_few_lucky_words_are_not_familiar_and_never_surely_strange(fitted):
    typical = sp.csr_array(np.arange(600)[None] < [[1], [20]], dtype=float)
    familiar = fitted._decider.familiarity.of(fitted._describer.describe(typical))
    assert familiar[0] < 0.35
    assert familiar[1] == 1
    assert fitted._decider.familiarity.of(sp.csr_array((1, 600))) == pytest.approx(0.2)


def test_a_rare_class_and_a_stock_answer_that_have_labels_are_no_strangers():
    tickets = make_tickets(1500)
    rare = ["gdpr erasure request", "erasure under gdpr", "gdpr data erasure", "gdpr data export"]
    texts = [*tickets.data, *rare, *["unsubscribe me"] * 30]
    y = [*tickets.target, *[20] * 4, *[21] * 30]
    pipe = make_pipeline(TextVectorizer(), TopicClassifier(unknown=-2)).fit(texts, y)
    asked = ["gdpr erasure", "unsubscribe me", "the match ended with a late goal"]
    assert pipe.predict(asked).tolist() == [20, 21, -2]


def test_fitted_and_new_texts_are_as_often_unfamiliar():
    texts = np.random.default_rng(0).permutation(load_scipy_docs().data)
    texts = [" ".join(text.split()[:15]) for text in texts]
    pipe = make_pipeline(TextVectorizer(), TopicClassifier(unlabeled=-1))
    model = pipe.fit(texts[:700], only(np.arange(700) % 4, slice(40)))[-1]
    for some in texts[:700], texts[700:]:
        features = model._describer.describe(sp.csr_array(pipe[0].transform(some)))
        assert 0.03 < np.mean(model._decider.familiarity.of(features) < 1) < 0.11


def test_examples_of_unknown_are_used_in_any_spelling(model):
    y = np.array(["red", "tan", "Other", "", ""], dtype=object)[only(THEMES, slice(48))]
    model.set_params(unlabeled="", unknown="other").refit_labels(X, y)
    assert model.classes_.tolist() == ["Other", "red", "tan"]
    assert np.mean(model.predict(X) == np.array(["red", "tan", "Other", "Other"])[THEMES]) > 0.96


@pytest.mark.parametrize("unknown", ["a", "other", "z"])
def test_unknown_takes_its_sorted_place_among_the_classes(model, unknown):
    names = np.array(["red", "blue", unknown, unknown, ""], dtype=object)
    model.set_params(unlabeled="", unknown=unknown).refit_labels(X, names[Y])
    assert model.classes_.tolist() == sorted(["red", "blue", unknown])
    assert np.mean(model.predict(X) == names[THEMES]) > 0.96
    favored, _, evidence = model._word_evidence(X)
    assert_array_equal(model.classes_[favored], model.predict(X))
    assert np.mean(evidence.toarray().argmax(axis=1) // 100 == THEMES) > 0.9


def test_a_large_class_with_few_labels_is_not_unknown(model):
    rows = np.r_[np.flatnonzero(THEMES != 2)[:60], np.flatnonzero(THEMES == 2)[:3]]
    assert np.mean(model.refit_labels(X, only(THEMES, rows)).predict(X[THEMES == 2]) == 2) > 0.9


def test_the_least_cut_finds_unknown_themes_when_no_label_can_be_held_out(model, monkeypatch):
    def caught():
        return np.mean(model.refit_labels(X, only(THEMES, [0, 1])).predict(X[THEMES == 2]) == -2)

    assert caught() > 0.8
    monkeypatch.setattr(scope, "MIN_CUT", 0)
    assert caught() < 0.2


def test_one_class_against_all_the_rest(model):
    model.refit_labels(X, np.where(Y == 0, 0, -1))
    assert np.mean(model.predict(X) == np.where(THEMES == 0, 0, -2)) > 0.96


def test_keywords_and_cross_validation():
    texts = [" ".join(f"w{word}" for word in row) for row in X.indices.reshape(640, -1)[:320]]
    pipe = make_pipeline(TextVectorizer(), TopicClassifier(unlabeled=-1, unknown="other"))
    seeded = with_keywords(texts, {"red": ["w1", "w2", "w3"], "tan": ["w101", "w102", "w103"]})
    truth = np.array(["red", "tan", "other", "other"])[THEMES[:320]]
    fits = (pipe.set_params(topicclassifier__random_state=seed).fit(*seeded) for seed in range(8))
    # The mean over many seeds is about 0.9, since some miss the small theme. Half is chance.
    assert np.mean([fit.score(texts, truth) for fit in fits]) > 0.8
    model = TopicClassifier(unlabeled=-1, unknown=-2)
    assert cross_val_score(model, X[:160], Y[:160], cv=LabeledKFold(2)).mean() > 0.9


def test_suggestions_lead_to_the_largest_unknown_theme_and_a_label_makes_it_known(model):
    rows = suggest_documents(model.transform(X), 12, y=Y, unlabeled=-1)
    assert THEMES[rows[0]] == 2
    assert set(THEMES[rows[:6]]) == {2, 3}
    model.refit_labels(X, np.maximum(Y, only(THEMES, rows[THEMES[rows] == 2])))
    assert np.mean(model.predict(X) == np.where(THEMES < 3, THEMES, -2)) > 0.9


def test_the_corpus_as_negatives_and_the_estimated_share_each_help_on_text(docs, monkeypatch):
    X, y, model = docs

    def measure():
        results = []
        for known in halves(y):
            is_new, chances = ~np.isin(y, known), model.refit_labels(X, known).predict_proba(X)
            results.append((roc_auc_score(is_new, chances[:, 0]), model.score(X, y)))
        return np.mean(results, axis=0)

    auc, accuracy = measure()
    with monkeypatch.context() as patch:
        patch.setattr(scope, "NEGATIVE_WEIGHT", 0)
        assert auc > measure()[0] + 0.01
    monkeypatch.setattr(scope, "MAX_CUT", 0)
    assert accuracy > measure()[1] + 0.05


def test_without_unknown_such_documents_are_seldom_confident(model, monkeypatch):
    model.set_params(unknown=None).refit_labels(X, Y)

    def share_sure(rows):
        return np.mean(model.predict_proba(X[rows]).max(axis=1) >= 0.9)

    assert share_sure(THEMES >= 2) < 0.02
    assert share_sure(THEMES < 2) > 0.8
    monkeypatch.setattr(scope.Reach, "of", lambda _, rows: np.ones(rows.shape[0]))
    assert share_sure(THEMES >= 2) > 0.1


def test_probabilities_are_scored_and_calibrated_if_y_has_examples_of_unknown():
    model, folds, rows = TopicClassifier(unlabeled=-1, unknown=-2), LabeledKFold(2), slice(160)
    y = np.where(np.arange(640) < 80, TRUTH, -1)
    found = cross_validate(
        model, X[rows], y[rows], cv=folds, scoring=["neg_log_loss", "roc_auc_ovr"]
    )
    assert found["test_neg_log_loss"].mean() > -0.4
    assert found["test_roc_auc_ovr"].mean() > 0.95
    assert CalibratedClassifierCV(model, cv=2).fit(X[rows], TRUTH[rows]).score(X, TRUTH) > 0.9


@pytest.mark.parametrize("names", [["a", "p", "z"], ["p", "z", "z"], [True, False, False]])
def test_without_unlabeled_only_predict_has_an_unknown_that_y_lacks(names):
    y, unknown = np.array(names)[THEMES[THEMES < 3]], "other" if names[1] else -2
    model = TopicClassifier(unknown=unknown).fit(X[THEMES < 3], y)
    model, strays = pickle.loads(pickle.dumps(model)), planted(np.full(50, 4), 20, purity=0.9)
    classes, counts = np.unique(y, return_counts=True)
    assert_array_equal(model.classes_, classes)
    assert model.classes_.dtype == classes.dtype
    assert_allclose(model.class_shares_, counts / len(y))
    assert set(model.topic_labels_) == set(names)
    assert np.mean(classes[model.predict_proba(X[THEMES < 3]).argmax(axis=1)] == y) > 0.99
    assert_allclose(model.predict_proba(strays), 1 / len(classes), atol=0.15)
    assert_allclose(model.predict_proba(strays).sum(axis=1), 1)
    assert set(model.predict(strays)) == {unknown}
    assert model.score(strays, np.full(50, "new" if names[1] else 7)) == 1

    table = document_info(model, strays, n_words=0)
    assert set(table["name"]) == {unknown}
    assert table["probability"].min() > 0.7
    assert len(model.classes_) == len(classes)

    model.refit_labels(X, np.array([*names, unknown], dtype=object)[THEMES].tolist())
    assert model.predict_proba(strays)[:, model.classes_.tolist().index(unknown)].min() > 0.7


@pytest.mark.parametrize(("n_classes", "auc"), [(2, "roc_auc"), (3, "roc_auc_ovr")])
def test_scorers_and_calibrators_take_an_unknown_that_y_lacks(n_classes, auc):
    rows = np.flatnonzero(np.isin(THEMES, range(n_classes)))[:120]
    counts, y = X[rows], np.array(["a", "p", "z"])[THEMES[rows]]
    model = TopicClassifier(unknown="other")
    search = GridSearchCV(make_pipeline(model), {}, cv=2, scoring="neg_log_loss").fit(counts, y)
    assert search.best_score_ > -0.4
    assert get_scorer(auc)(search, counts, y) > 0.99
    loss = log_loss(y, search.predict_proba(counts))
    assert get_scorer("neg_log_loss")(search, counts, y) == pytest.approx(-loss)
    assert CalibratedClassifierCV(model, cv=2).fit(counts, y).score(counts, y) > 0.95


def test_log_loss_takes_the_classes_as_labels_if_y_has_none():
    options = {"response_method": "predict_proba", "greater_is_better": False}
    scorer = make_scorer(log_loss, labels=[-2, 0, 1], **options)
    model = TopicClassifier(unlabeled=-1, unknown=-2)
    scores = cross_val_score(model, X[:160], Y[:160], cv=LabeledKFold(2), scoring=scorer)
    assert -np.log(3) < scores.mean() < 0


@pytest.mark.parametrize(
    ("unknown", "y", "message"),
    [
        ("other", Y, "another type.*an integer"),
        (0.5, Y, "another type.*an integer"),
        (np.nan, Y, "another type.*an integer"),
        (-2, Y.astype(str), "another type.*a string"),
        ("-1", Y, "cannot be told from"),
        (["other"], Y, "unknown=.*one string or number"),
        (-2, np.eye(4)[THEMES], "needs one label per row"),
    ],
)
def test_an_unknown_that_cannot_join_the_classes_is_refused(model, unknown, y, message):
    with pytest.raises(ValueError, match=message):
        model.set_params(unknown=unknown).refit_labels(X, y)


def test_evidence_has_the_columns_of_x_and_names_the_two_likeliest_classes(model):
    model.set_params(unknown=None).refit_labels(X, only(THEMES, slice(8)))
    asked = sp.vstack([X[:50], sp.csr_array(([1.0], ([1], [599])), (2, 600))], format="csr")
    favored, rivals, evidence = model._word_evidence(asked)
    order = np.argsort(-model.predict_proba(asked), axis=1, kind="stable")
    assert_array_equal(np.c_[favored, rivals], order[:, :2])
    assert not evidence.toarray()[asked.toarray() == 0].any()
    assert_array_equal(evidence[:50].toarray().argmax(axis=1) // 100, THEMES[:50])
    assert evidence[50:].nnz == model._word_evidence(asked[50:])[2].nnz == 0


def test_evidence_adds_up_to_the_lead_in_score_with_the_topics_part(model):
    model.set_params(unknown=None).refit_labels(X, only(THEMES, slice(64)))
    favored, rivals, evidence = model._word_evidence(X)
    scores = model._describer.describe(sp.csr_array(X)) @ model._decider.coefficients
    leads = scores[np.arange(640), favored] - scores[np.arange(640), rivals]
    assert np.median(evidence.sum(axis=1) / leads) == pytest.approx(1, abs=0.25)
