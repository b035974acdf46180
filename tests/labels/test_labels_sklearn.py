"""The estimator contract, saving, pipelines and cross-validation."""

import copy
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.decomposition import NMF, LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.utils import estimator_checks

from sklearn_hmom import HierarchicalMoMClustering, LabeledKFold, TopicLabelEstimator
from sklearn_hmom.datasets import make_topic_labels

METHODS = ["mle", "moments", "counts", "threshold"]
PLANTED = make_topic_labels(300, n_topics=6, concentration=0.02)


def partly_labeled(as_strings):
    """Sixty labels, among them a class of two rows and a class of one."""
    y = np.where(np.arange(300) < 60, PLANTED.target, -1)
    y[:3] = 3, 3, 4
    if as_strings:
        return pd.Series(y).map(dict(enumerate("abcde"))).astype("string"), np.nan
    return y, -1


# The checks' few rows are too little for the threshold rule, which says so.
@pytest.mark.filterwarnings("ignore:.*left every topic without a label")
@pytest.mark.parametrize("method", METHODS)
def test_scikit_learn_checks(method):
    model = TopicLabelEstimator(method)
    results = estimator_checks.check_estimator(model)
    assert len(results) > 40
    assert {result["status"] for result in results} == {"passed"}
    estimator_checks.check_dataframe_column_names_consistency("TopicLabelEstimator", model)


def through_joblib(model, path):
    joblib.dump(model, path)
    return joblib.load(path, mmap_mode="r")


def through_skops(model, path):
    skops.io.dump(model, path)
    return skops.io.load(path, trusted=[TopicLabelEstimator])


@pytest.mark.parametrize(
    "round_trip",
    [
        lambda model, _: pickle.loads(pickle.dumps(model)),
        lambda model, _: copy.deepcopy(model),
        through_joblib,
        through_skops,
    ],
)
@pytest.mark.parametrize("as_strings", [False, True])
def test_saving_loses_nothing(round_trip, as_strings, tmp_path):
    y, unlabeled = partly_labeled(as_strings)
    theta = pd.DataFrame(PLANTED.data).add_prefix("topic").assign(unseen=0.001)
    model = TopicLabelEstimator(unlabeled=unlabeled).fit(theta, y)
    loaded = round_trip(model, tmp_path / "model")
    assert list(loaded.topic_labels_) == list(model.topic_labels_)
    assert loaded.topic_labels_[-1] is None
    for method in "predict", "predict_proba", "coverage":
        assert_array_equal(getattr(loaded, method)(theta), getattr(model, method)(theta))
    assert loaded.score(theta, y) == model.score(theta, y) > 0.8


@pytest.mark.parametrize(
    "topic_model",
    [NMF(3, init="nndsvd", tol=0.01), LatentDirichletAllocation(3, max_iter=5, random_state=0)],
)
def test_follows_other_topic_models(topic_model):
    truth = np.arange(90) % 3
    counts = np.random.default_rng(0).poisson(0.1 + 3 * np.eye(3).repeat(5, axis=1)[truth])
    pipeline = make_pipeline(topic_model, TopicLabelEstimator(unlabeled=-1))
    pipeline.fit(counts, np.where(np.arange(90) < 3, truth, -1))
    assert_array_equal(pipeline.predict(counts), truth)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("as_indicator", [False, True])
def test_feedback_reaches_every_fold(routing, as_indicator):
    y, topics = PLANTED.target, PLANTED.topic_feedback
    feedback = np.eye(6)[topics] if as_indicator else topics
    with config_context(enable_metadata_routing=routing):
        model = TopicLabelEstimator("counts")
        if routing:
            model.set_fit_request(topic_feedback=True)
        results = cross_validate(
            make_pipeline(FrozenEstimator(Normalizer().fit(PLANTED.data)), model),
            PLANTED.data,
            y,
            cv=LabeledKFold(3),
            params={("" if routing else "topiclabelestimator__") + "topic_feedback": feedback},
            return_estimator=True,
            return_indices=True,
        )
    for pipeline, train in zip(results["estimator"], results["indices"]["train"], strict=True):
        assert_array_equal(pipeline[-1].topic_counts_, pd.crosstab(topics[train], y[train]))


@pytest.mark.parametrize("as_strings", [False, True])
def test_grid_search_works_under_any_scorer(as_strings):
    y, unlabeled = partly_labeled(as_strings)
    scorers = ["accuracy", "balanced_accuracy", "f1_macro", "neg_log_loss", "roc_auc_ovr"]
    search = GridSearchCV(
        TopicLabelEstimator(unlabeled=unlabeled),
        {"method": ["mle", "counts"]},
        cv=LabeledKFold(unlabeled=unlabeled),
        scoring=scorers,
        refit="accuracy",
        error_score="raise",
    ).fit(PLANTED.data, y)
    assert all(np.isfinite(search.cv_results_[f"mean_test_{name}"]).all() for name in scorers)
    assert search.best_score_ > 0.8
    assert len(search.classes_) == 5


def test_folds_are_stratified_and_train_on_all_unlabeled_rows():
    y = np.random.default_rng(0).permutation(np.repeat([-1, 0, 1, 2, 3], [30, 13, 7, 2, 1]))
    splitter = LabeledKFold(4)
    splits = list(splitter.split(["text"] * len(y), y))
    assert len(splits) == splitter.get_n_splits() == 4
    for train, test in splits:
        assert sorted([*train, *test]) == list(np.flatnonzero(y != 3))
        assert set(y[train]) == {-1, 0, 1, 2}
        assert abs(np.bincount(y[test]) - [13 / 4, 7 / 4, 1]).max() < 1
    times_tested = np.bincount(np.concatenate([test for _, test in splits]), minlength=len(y))
    assert_array_equal(times_tested, np.array([1, 1, 2, 0, 0])[y])


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0, 0, 1, -1], "more than the 2 labeled rows"),
        ([-1] * 4, "more than the 0 labeled rows"),
        (["a", "a", "a", None], "unlabeled=np.nan"),
        (None, "requires y"),
    ],
)
def test_impossible_folds_are_refused(y, message):
    with pytest.raises(ValueError, match=message):
        list(LabeledKFold(3).split(np.eye(4), y))


def test_cross_val_predict_hides_the_marker_when_asked_for_probabilities():
    # The guide warns of this: y is renumbered from 0 first, so -1 becomes a class.
    y = np.where(np.arange(300) % 3, PLANTED.target, -1)
    model = TopicLabelEstimator(unlabeled=-1)
    assert set(cross_val_predict(model, PLANTED.data, y)) == {0, 1, 2}
    assert cross_val_predict(model, PLANTED.data, y, method="predict_proba").shape == (300, 4)


@pytest.mark.parametrize("as_strings", [False, True])
def test_text_pipeline_learns_topics_from_all_rows_and_labels_from_few(as_strings):
    rng, topics = np.random.default_rng(0), np.arange(120) % 4
    texts = [" ".join(f"word{5 * t + w}" for w in rng.integers(7, size=30)) for t in topics]
    truth, unlabeled = pd.Series(topics // 2), -1
    if as_strings:
        truth, unlabeled = truth.map({0: "art", 1: "sport"}), np.nan
    search = GridSearchCV(
        make_pipeline(
            CountVectorizer(), HierarchicalMoMClustering(), TopicLabelEstimator(unlabeled=unlabeled)
        ),
        {"hierarchicalmomclustering__n_clusters": [1, 4]},
        cv=LabeledKFold(3, unlabeled=unlabeled),
        scoring="f1_macro",
        error_score="raise",
    ).fit(texts, truth.where(truth.index < 12, unlabeled))
    assert len(search.best_estimator_[1].labels_) == 120
    assert_array_equal(search.predict(texts), truth)
