"""TopicClassifier as a scikit-learn estimator: input, saving, searches and the labeling loop."""

import copy
import pickle

import dask.array as da
import joblib
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from sklearn_hmom import HierarchicalMoMClustering, LabeledKFold, TopicClassifier, suggest_documents

TOPICS = np.arange(120) % 4
X = np.random.default_rng(0).poisson(0.05 + 2 * np.eye(4).repeat(10, axis=1)[TOPICS])
TRUTH = np.array(["art", "law", "law", "sport"], dtype=object)[TOPICS]
Y = np.where(np.arange(120) < 12, TRUTH, "")


@pytest.fixture(scope="module")
def fitted():
    return TopicClassifier(unlabeled="").fit(X, Y)


@pytest.fixture
def model(fitted):
    return copy.deepcopy(fitted)


# The checks' data has empty rows.
@pytest.mark.filterwarnings("ignore:Labeled rows of class")
def test_scikit_learn_checks():
    results = estimator_checks.check_estimator(TopicClassifier())
    assert len(results) > 50
    assert {result["status"] for result in results} == {"passed"}
    estimator_checks.check_dataframe_column_names_consistency("TopicClassifier", TopicClassifier())


def test_classes_topics_and_shares(model):
    assert_array_equal(model.predict(X), TRUTH)
    assert model.score(X[np.zeros(120, dtype=int)], Y) == 0.25
    assert_allclose(model.class_shares_, [0.25, 0.5, 0.25], atol=0.02)
    assert_allclose(model.transform(X), model.clusterer_.transform(X))
    assert_array_equal(model.topic_labels_[model.clusterer_.labels_], TRUTH)


@pytest.mark.parametrize(
    "container", [sp.csr_matrix, sp.coo_array, np.ndarray.tolist, np.float32, da.from_array]
)
def test_every_container_gives_the_same_answer(container, model):
    found = TopicClassifier(unlabeled="").fit(container(X), Y).predict_proba(container(X))
    assert_allclose(found, model.predict_proba(X))


def test_a_table_keeps_its_names_and_pandas_output_leaves_predictions_alone():
    table = pd.DataFrame(X).add_prefix("word")
    model = TopicClassifier(unlabeled="").set_output(transform="pandas").fit(table, Y)
    assert_array_equal(model.predict(table), TRUTH)
    assert_allclose(model.transform(table), model.clusterer_.transform(table))
    assert model.transform(table).columns[0] == "topicclassifier0"


def test_row_order_copies_and_empty_rows(model):
    rng = np.random.default_rng(0)
    order, weights = rng.permutation(130), rng.integers(1, 4, 120)
    shuffled = np.r_[X, np.zeros((10, 40))][order], np.r_[Y, [""] * 10][order]
    found = TopicClassifier(unlabeled="").fit(*shuffled)
    assert_allclose(found.predict_proba(X), model.predict_proba(X), atol=1e-6)
    repeated = TopicClassifier(unlabeled="").fit(X.repeat(weights, axis=0), Y.repeat(weights))
    assert_allclose(model.fit(X, Y, weights).predict_proba(X), repeated.predict_proba(X), atol=1e-6)


def through_joblib(model, path):
    joblib.dump(model, path)
    return joblib.load(path, mmap_mode="r")


def through_skops(model, path):
    skops.io.dump(model, path)
    return skops.io.load(path, trusted=[TopicClassifier, HierarchicalMoMClustering])


@pytest.mark.parametrize(
    "round_trip", [lambda m, _: pickle.loads(pickle.dumps(m)), through_joblib, through_skops]
)
def test_saving_loses_nothing(round_trip, fitted, model, tmp_path):
    loaded = round_trip(fitted, tmp_path / "model")
    assert list(loaded.topic_labels_) == list(fitted.topic_labels_)
    for method in "predict", "predict_proba", "transform":
        assert_array_equal(getattr(loaded, method)(X), getattr(fitted, method)(X))
    relabeled = (m.refit_labels(X, TOPICS).predict_proba(X) for m in (loaded, model))
    assert_array_equal(*relabeled)


def test_the_first_tree_is_saved_once_and_updating_it_leaves_the_classifier_alone(fitted, model):
    assert model._describer.trees[0] is model.clusterer_._model
    model.clusterer_.partial_fit(X[:40, ::-1], grow=True)
    for each in model, pickle.loads(pickle.dumps(model)):
        assert_array_equal(each.predict_proba(X), fitted.predict_proba(X))


def test_a_damaged_state_is_refused(model):
    state = {**model.__getstate__(), "classes_": model.classes_[:2]}
    with pytest.raises(ValueError, match="damaged"):
        TopicClassifier().__setstate__(state)


def test_refit_labels_keeps_the_topics_and_forgets_the_labels(fitted, model):
    assert_allclose(model.refit_labels(X, Y).predict_proba(X), fitted.predict_proba(X))
    model.refit_labels(X[:60], np.where(np.arange(60) < 8, TOPICS.astype(object)[:60], ""))
    assert_array_equal(model.predict(X), TOPICS)
    assert_array_equal(model.transform(X), fitted.transform(X))
    assert_array_equal(model.topic_labels_[model.clusterer_.labels_[:60]], TOPICS[:60])
    with pytest.raises(NotFittedError):
        TopicClassifier().refit_labels(X, Y)


def test_the_loop_finds_every_class_and_asks_for_no_copy_or_empty_document():
    source = np.r_[np.arange(120), [5] * 40, [120] * 60]
    counts, truth = np.r_[X, np.zeros((1, 40))][source], np.r_[TRUTH, ["art"]][source]
    y = np.where(np.arange(220) == 0, truth, "")
    model = TopicClassifier(unlabeled="").fit(counts, y)
    for _ in range(4):
        rows = suggest_documents(model.transform(counts), 10, y=y, unlabeled="")
        y[rows] = truth[rows]
        model.refit_labels(counts, y)
    assert len(set(source[y != ""]) - {120}) == 41
    assert_array_equal(model.predict(X), TRUTH)


def test_grid_search_with_unlabeled_rows():
    pipe = make_pipeline(TfidfTransformer(), TopicClassifier(unlabeled=""))
    grid = {"tfidftransformer": ["passthrough", TfidfTransformer()]}
    folds = LabeledKFold(2, unlabeled="")
    search = GridSearchCV(pipe, grid, cv=folds, scoring="neg_log_loss", error_score="raise")
    assert search.fit(X, Y).score(X, TRUTH) > -0.2


@pytest.mark.parametrize("labels", [["art"], ["art", "law"], ["art", "law", "law", "sport"]])
def test_one_class_and_classes_of_one_label_fit(labels):
    model = TopicClassifier(unlabeled="").fit(X, labels + [""] * (120 - len(labels)))
    is_seen = len(labels) > TOPICS
    assert_array_equal(model.predict(X[is_seen]), TRUTH[is_seen])
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_documents_with_no_word_in_common_are_learned():
    assert list(TopicClassifier().fit(np.eye(3), list("abc")).predict(np.eye(3))) == list("abc")


def test_markers_and_their_warnings_are_those_of_the_other_estimator():
    model = TopicClassifier(unlabeled=-1).fit(X, np.where(Y == "", "-1.0", Y))
    assert list(model.classes_) == ["art", "law", "sport"]
    with pytest.warns(UserWarning, match="Most of y is ''"):
        model.refit_labels(X, Y)
    with pytest.warns(UserWarning, match="renumber y from 0"):
        VotingClassifier([("topics", model)]).fit(X, np.where(Y == "", -1, TOPICS))


@pytest.mark.parametrize("method", ["fit", "refit_labels"])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [""] * 120}, "no labeled row.*with_keywords"),
        ({"y": np.linspace(0, 1, 120)}, "continuous.*class labels"),
        ({"y": Y[:12]}, "12 labels, but X has 120 rows"),
        ({"y": None}, "requires y"),
        ({"X": ["some text"] * 120}, "Vectorizer"),
        ({"X": -X}, "Negative values"),
        ({"X": 0 * X}, "no words"),
        ({"X": np.where(X == 3, np.nan, X)}, "NaN"),
        ({"sample_weight": Y == ""}, "no labeled row"),
    ],
)
def test_bad_input_names_its_cause_and_keeps_the_old_fit(method, arguments, message, model, fitted):
    with pytest.raises(ValueError, match=message):
        getattr(model, method)(**{"X": X, "y": np.where(Y == "art", "new", Y), **arguments})
    assert_array_equal(model.classes_, fitted.classes_)
    assert_array_equal(model.predict_proba(X), fitted.predict_proba(X))


@pytest.mark.parametrize("parameters", [{"random_state": -1}, {"n_jobs": 0}, {"unlabeled": [1]}])
def test_bad_parameters_are_named(parameters):
    with pytest.raises(ValueError, match=f"{next(iter(parameters))}="):
        TopicClassifier(**{"unlabeled": "", **parameters}).fit(X, Y)
