"""Several labels per document."""

import copy
import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import average_precision_score, f1_score, get_scorer, log_loss
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from test_labels_classifier import planted

from sklearn_hmom import LabeledKFold, TopicClassifier, export_text, suggest_documents
from sklearn_hmom._labels import multilabel

NAMES = ["red", "green", "blue", "urgent"]


def corpus(n_rows, purity=0.8):
    """Three labels follow the theme. The fourth follows word 500, in any theme."""
    themes, is_urgent = np.arange(n_rows) % 3, np.random.default_rng(1).random(n_rows) < 0.3
    cues = sp.csr_array(np.outer(is_urgent, np.arange(600) == 500) * 1.0)
    return planted(themes, 12, purity=purity) + cues, np.c_[np.eye(3, dtype=int)[themes], is_urgent]


X, TRUTH = corpus(600)
Y = np.where(np.arange(600)[:, None] < 150, TRUTH, -1)
TABLE = pd.DataFrame(Y, columns=NAMES)


@pytest.fixture(scope="module")
def fitted():
    return TopicClassifier(unlabeled=-1).fit(X, TABLE)


@pytest.fixture
def model(fitted):
    return copy.copy(fitted)


def test_labels_of_themes_and_of_words_are_learned(model):
    predicted, chances = model.predict(X), model.predict_proba(X)
    assert model.classes_.tolist() == NAMES
    assert f1_score(TRUTH, predicted, average=None).min() > 0.8
    assert_array_equal(predicted, model.decision_function(X) > 0)
    assert_array_equal(predicted, chances > model.threshold_)
    assert_allclose(model.class_shares_, TRUTH.mean(axis=0), atol=0.04)
    assert_allclose(model.predict_proba(np.zeros((1, 600)))[0], model.class_shares_)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), chances)
    assert {"red", "green", "blue"} <= set(model.topic_labels_) <= set(NAMES)
    assert "green" in export_text(model)


def test_each_label_weighs_words_against_topics_in_its_own_way(model, monkeypatch):
    def errors():
        return np.sum(model.refit_labels(X, Y).predict(X) != TRUTH)

    both = errors()
    monkeypatch.setattr(multilabel, "RIDGES", multilabel.RIDGES[1:])
    assert both < errors() / 2


def test_a_word_counts_in_a_long_document_too(model, monkeypatch):
    is_long = np.arange(600) % 5 == 0
    longer = X + planted(np.arange(600) % 3, 60, seed=2) * is_long[:, None]

    def missed():
        chances = model.refit_labels(longer, Y).predict_proba(longer)
        return 1 - chances[is_long & (TRUTH[:, 3] == 1), 3].mean()

    scaled = missed()
    monkeypatch.setattr(multilabel, "LENGTH_POWER", 0)
    assert scaled < missed() - 0.05


@pytest.mark.parametrize("most_for_ridge", [3000, 100], ids=["ridge", "svm"])
def test_each_labels_probabilities_are_calibrated(model, most_for_ridge, monkeypatch):
    monkeypatch.setattr(multilabel, "MAX_RIDGE_ROWS", most_for_ridge)
    X, truth = corpus(3000)
    truth[:, 1] &= np.random.default_rng(0).random(3000) < 0.6
    chances = model.refit_labels(X[:900], truth[:900]).predict_proba(X)
    for rows in np.arange(900, 3000).reshape(-1, 3).T:
        assert_allclose(chances[rows].mean(axis=0), truth[rows].mean(axis=0), atol=0.1)


def test_the_threshold_beats_one_half_when_labels_are_hard():
    X, truth = corpus(900, purity=0.2)
    model = TopicClassifier().fit(X[:150], truth[:150, :2])
    halves, ours = model.predict_proba(X[150:]) > 0.5, model.predict(X[150:])
    scores = [f1_score(truth[150:, :2], found, average="micro") for found in (ours, halves)]
    assert scores[0] > scores[1] + 0.03


def test_a_row_may_get_no_label_only_if_some_labeled_row_has_none(model):
    strangers = planted(np.full(100, 4), 12, purity=1)
    assert model.predict(strangers).any(axis=1).all()
    assert not model.refit_labels(X, Y[:, :2]).predict(X[2::3]).any()


@pytest.mark.parametrize(
    ("y", "unlabeled"),
    [
        (Y.tolist(), -1),
        (sp.csr_matrix(Y), -1),
        (sp.coo_array(np.where(Y < 0, np.nan, Y)), np.nan),
        (np.ma.masked_equal(Y, -1), np.nan),
        (TABLE.mask(TABLE < 0).astype("boolean"), np.nan),
        (pl.DataFrame(Y, NAMES), -1),
        (pd.read_csv(io.StringIO(TABLE.replace({-1: "?", 0: "FALSE"}).to_csv(index=False))), "?"),
    ],
)
def test_every_container_gives_the_same_answer(model, fitted, y, unlabeled):
    model.set_params(unlabeled=unlabeled).refit_labels(X, y)
    assert_allclose(model.predict_proba(X), fitted.predict_proba(X))
    assert model.classes_.tolist() == list(getattr(y, "columns", range(4)))
    assert model.score(X, y) == fitted.score(X, Y)


def test_a_cell_that_is_not_known_is_not_a_zero(model):
    y = Y.copy()
    y[np.flatnonzero(Y[:, 0] == 1)[15:], 0] = -1
    chances = model.refit_labels(X, y).predict_proba(X[150:])
    assert chances[::3, 0].mean() > 0.8


def test_score_asks_for_every_known_cell_and_matches_columns_by_name(model):
    y = model.predict(X[:4])
    y[0, 3], y[1, 3], y[2] = 1 - y[0, 3], -1, -1
    table = pd.DataFrame(y, columns=NAMES)
    assert model.score(X[:4], y) == model.score(X[:4], table[NAMES[::-1]]) == pytest.approx(2 / 3)
    for wrong in table.add_prefix("x"), y[:, :3], y[:, 0]:
        with pytest.raises(ValueError, match="has 4 labels: 'red'"):
            model.score(X[:4], wrong)


def test_folds_test_complete_rows_and_spread_a_rare_label():
    y = np.c_[Y, np.where(Y[:, 0] < 0, -1, np.isin(np.arange(600), [3, 6, 9]))]
    y[0, 0] = -1
    tests = [test for _, test in LabeledKFold(3).split(X, y)]
    assert sorted(np.concatenate(tests)) == list(range(1, 150))
    assert [y[test, 4].sum() for test in tests] == [1, 1, 1]
    scorers = ["accuracy", "f1_micro", "roc_auc"]
    found = cross_validate(
        TopicClassifier(-1), X[:200], TABLE[:200], cv=LabeledKFold(2), scoring=scorers
    )
    assert min(found[f"test_{name}"].mean() for name in scorers) > 0.7


@pytest.mark.parametrize("holder", [pd.DataFrame, np.asarray])
def test_scorers_do_not_take_two_labels_for_two_classes(model, holder):
    truth = holder(pd.DataFrame(TRUTH[:, :2], columns=NAMES[:2]))
    chances = model.refit_labels(X, holder(TABLE[NAMES[:2]])).predict_proba(X)
    assert model.classes_.tolist() == (NAMES[:2] if holder is pd.DataFrame else [0, 1])
    for scored in model, make_pipeline(model):
        found = get_scorer("average_precision")(scored, X, truth)
        assert found == pytest.approx(average_precision_score(truth, chances))
        with pytest.warns(UserWarning, match="sum to one"):
            losses = -get_scorer("neg_log_loss")(scored, X, truth), log_loss(truth, chances)
        assert losses[0] == losses[1]


def test_suggestions_and_evidence(model):
    assert suggest_documents(model.transform(X), 20, y=TABLE, unlabeled=-1).min() >= 150
    favored, rivals, evidence = model._word_evidence(X)
    assert_array_equal(favored, model.predict_proba(X).argmax(axis=1))
    assert set(rivals) == {-1}
    assert set(evidence[favored == 3].toarray().argmax(axis=1)) == {500}


@pytest.mark.parametrize(("value", "kind"), [(0, "positive"), (-1, "positive"), (1, "negative")])
def test_a_label_with_one_value_gets_a_warning_and_that_value(model, value, kind):
    with pytest.warns(UserWarning, match=f"Label 'rare' has no {kind} example"):
        model.refit_labels(X, TABLE.assign(rare=np.where(Y[:, 0] < 0, -1, value)))
    assert set(model.predict(X)[:, 4]) == {max(value, 0)}


def test_one_label_per_row_again(model):
    model.refit_labels(X, np.arange(600) % 3)
    assert model.predict(X).ndim == 1
    assert not hasattr(model, "decision_function")
    assert not hasattr(model, "threshold_")


@pytest.mark.parametrize(
    ("y", "unlabeled", "message"),
    [
        (Y, None, "holds -1.*pass unlabeled=-1"),
        (TABLE.mask(TABLE == 0), -1, "holds nan.*replace it with 0"),
        (2 * TRUTH, -1, "holds 2.*MultiLabelBinarizer"),
        (TRUTH, 0, "cannot be told from the 0 and 1"),
        (Y[:9], -1, "X has 600 rows"),
        (0 * Y - 1, -1, "no labeled row"),
    ],
)
def test_bad_indicators_are_refused(model, y, unlabeled, message):
    with pytest.raises(ValueError, match=message):
        model.set_params(unlabeled=unlabeled).refit_labels(X, y)
