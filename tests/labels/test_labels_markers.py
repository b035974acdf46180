"""Labels as they come back from files, spreadsheets and ensembles."""

import io

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.exceptions import DataConversionWarning
from sklearn.frozen import FrozenEstimator
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier

from sklearn_hmom import (
    LabeledKFold,
    TopicClassifier,
    TopicLabelEstimator,
    required_samples,
    suggest_documents,
)

TOPICS = np.arange(60) % 3
THETA = np.eye(3)[TOPICS]
TRUTH = np.array(["red", "green", "blue"], dtype=object)[TOPICS]


def marked(*fillers):
    """Twelve labels, and then the fillers in turn."""
    return np.r_[TRUTH[:12], np.resize(np.array(fillers, dtype=object), 48)]


def through_csv(y):
    return pd.read_csv(io.StringIO(pd.DataFrame({"label": y}).to_csv()))["label"]


@pytest.mark.parametrize("container", [np.asarray, list, through_csv])
@pytest.mark.parametrize(
    ("unlabeled", "fillers"),
    [
        (-1, [-1, "-1", "-1.0", " -1 ", "-1,00", "\N{MINUS SIGN}1", "'-1", -1.0]),
        (-1.0, ["-1"]),
        ("-1", [-1, -1.0]),
        (np.nan, ["nan", "NaN", "<NA>", "", " ", "\N{NO-BREAK SPACE}", None, pd.NA]),
        ("", [" ", "\t", np.nan, float("nan"), None]),
        ("todo", ["TODO", "Todo "]),
    ],
)
def test_the_marker_is_found_however_it_was_typed(unlabeled, fillers, container):
    y = container(marked(*fillers))
    model = TopicLabelEstimator(unlabeled=unlabeled).fit(THETA, y)
    assert list(model.classes_) == ["blue", "green", "red"]
    assert_array_equal(model.predict(THETA), TRUTH)
    assert model.score(THETA[np.zeros(60, dtype=int)], y) == pytest.approx(1 / 3)
    tested = np.concatenate([test for _, test in LabeledKFold(2, unlabeled=unlabeled).split(y, y)])
    assert sorted(tested) == list(range(12))
    assert sorted(suggest_documents(THETA, 48, y=y, unlabeled=unlabeled)) == list(range(12, 60))


def test_classes_that_resemble_a_marker_are_kept():
    y = ["None", "NA", "-10", "-1.5", np.nan]
    assert len(TopicLabelEstimator(unlabeled=np.nan).fit(np.eye(5), y).classes_) == 4
    assert len(TopicLabelEstimator(unlabeled=-1).fit(np.eye(5), [*y[:4], -1]).classes_) == 4


def test_a_blank_null_label_is_told_from_a_missing_value():
    model = TopicLabelEstimator(unlabeled=np.nan, null_label="").fit(np.eye(3), ["a", "", None])
    assert list(model.classes_) == ["", "a"]


def test_the_null_label_is_found_however_it_was_typed():
    model = TopicLabelEstimator(null_label=-2).fit(np.eye(2), through_csv(["a", -2]))
    assert list(model.topic_labels_) == ["a", -2]


@pytest.mark.parametrize(
    "call",
    [
        lambda y: TopicLabelEstimator(unlabeled="todo").fit(THETA, y),
        lambda y: list(LabeledKFold(2, unlabeled="todo").split(THETA, y)),
        lambda y: suggest_documents(THETA, 0, y=y, unlabeled="todo"),
    ],
)
@pytest.mark.parametrize(
    ("y", "message"),
    [
        (marked("-1.0"), "Most of y is '-1.0'"),
        (marked("nan"), "Most of y is 'nan'"),
        (marked("None"), "pass unlabeled='None'"),
        (marked("todo", "todo", "todo", "todo", "todo", " "), "Some of y is ' '"),
        (marked("red", "green", "-1"), "Some of y is '-1'"),
        (marked("todo", "Red", "green "), "'Red' and 'red'; 'green' and 'green '"),
        (marked("todo", "red."), "'red' and 'red.'"),
        (marked("todo", '"red",'), "punctuation"),
        (marked("todo", "red\N{ZERO WIDTH SPACE}"), "punctuation"),
        (marked("todo", "sky blue", "sky_blue"), "'sky blue' and 'sky_blue'"),
        (np.r_[TOPICS[:59], -1], "Some of y is -1.*unlabeled=-1"),
    ],
)
def test_doubtful_classes_get_a_warning(call, y, message):
    with pytest.warns(UserWarning, match=message):
        call(y)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: VotingClassifier([("topics", model)]),
        lambda model: BaggingClassifier(model, 1, random_state=0),
    ],
)
def test_a_marker_that_an_ensemble_renumbered_gets_a_warning(wrap):
    with pytest.warns(UserWarning, match="renumber y from 0.*unlabeled=0"):
        wrap(TopicLabelEstimator(unlabeled=-1)).fit(THETA, np.where(np.arange(60) < 9, TOPICS, -1))


@pytest.mark.parametrize(
    "y", [["C", "C++", "C#"], ["A", "A-", "A+"], ["?", "!"], [".5", "5"], [-1, 0, 1], range(-2, 3)]
)
def test_classes_that_only_look_doubtful_get_no_warning(y):
    assert len(TopicLabelEstimator().fit(np.eye(len(y)), list(y)).classes_) == len(y)


@pytest.mark.parametrize("estimator", [TopicLabelEstimator, TopicClassifier])
def test_wrappers_that_mistake_the_marker_get_a_warning_and_the_remedy_works(estimator):
    model, truth = estimator(unlabeled=-1), np.minimum(TOPICS, 1)
    y = np.where(np.arange(60) < 50, truth, -1)
    for wrapper in OneVsRestClassifier, OneVsOneClassifier:
        with pytest.warns(UserWarning, match="recode y as 0 and 1"):
            wrapper(model).fit(THETA, y)
    with pytest.warns(UserWarning, match="for a third class"):
        CalibratedClassifierCV(model, cv=LabeledKFold(2)).fit(THETA, y)

    frozen = CalibratedClassifierCV(FrozenEstimator(model.fit(THETA, y))).fit(THETA, truth)
    assert_array_equal(frozen.predict(THETA), truth)
    assert_array_equal(OneVsRestClassifier(estimator()).fit(THETA, TOPICS).predict(THETA), TOPICS)
    three = CalibratedClassifierCV(model, cv=LabeledKFold(2))
    assert_array_equal(three.fit(THETA, np.where(y < 0, y, TOPICS)).predict(THETA), TOPICS)


def test_a_large_real_class_is_not_taken_for_a_marker():
    y = np.repeat([0, 1, 2], [50, 5, 5])
    assert TopicLabelEstimator(unlabeled=-1).fit(np.eye(3)[y], y).score(np.eye(3)[y], y) == 1


LARGE = [2**60, 2**60 + 1, None]


@pytest.mark.parametrize(
    "y",
    [
        pl.Series(LARGE),
        pd.Series(LARGE, dtype="Int64"),
        pd.array(LARGE, dtype="Int64"),
        pd.Series(LARGE, dtype="Int64").astype("category"),
        np.ma.masked_equal([*LARGE[:2], 0], 0),
    ],
)
def test_integers_with_gaps_stay_integers(y):
    classes = TopicLabelEstimator(unlabeled=np.nan).fit(np.eye(3), y).classes_
    assert (classes.dtype.kind, classes.tolist()) == ("i", LARGE[:2])


@pytest.mark.parametrize("y", [pl.DataFrame({"y": LARGE}), pd.DataFrame(LARGE, dtype="Int64")])
def test_integers_in_a_table_of_one_column_stay_integers(y):
    with pytest.warns(DataConversionWarning):
        model = TopicLabelEstimator(unlabeled=np.nan).fit(np.eye(3), y)
    assert model.classes_.tolist() == LARGE[:2]


@pytest.mark.parametrize("ids", [[7, 2**63 + 1, 2**63 + 2], [-7, 2**63 + 1, 2**127]])
def test_hashes_stay_apart(ids):
    model = TopicLabelEstimator().fit(np.eye(3), ids)
    assert model.predict(np.eye(3)).tolist() == ids
    assert model.score(np.eye(3)[[0, 2, 2]], ids) == pytest.approx(2 / 3)


@pytest.mark.skipif(not hasattr(np.dtypes, "StringDType"), reason="needs NumPy 2")
@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_numpys_strings_of_any_length(missing):
    y = np.array(["a", "b", missing], dtype=np.dtypes.StringDType(na_object=missing))
    assert TopicLabelEstimator(unlabeled="").fit(np.eye(3), y).classes_.tolist() == ["a", "b"]


@pytest.mark.parametrize("unlabeled", [None, -1])
@pytest.mark.parametrize("kind", [list, tuple, set, np.array])
@pytest.mark.parametrize("first", [["a"], ["a", "c"]])
@pytest.mark.parametrize("container", [list, pd.Series])
def test_lists_of_labels_point_to_the_binarizer(unlabeled, kind, first, container):
    with pytest.raises(ValueError, match="MultiLabelBinarizer"):
        TopicClassifier(unlabeled).fit(np.eye(2), container([kind(first), kind(["a", "b"])]))


def test_dask_arrays_of_unknown_length():
    everything = da.ones(60, chunks=25) > 0
    theta, y = da.from_array(THETA, (25, 3))[everything], da.from_array(TOPICS, 25)[everything]
    assert np.isnan(theta.shape[0])
    model = TopicLabelEstimator().fit(theta, y, topic_feedback=y)
    assert model.score(theta, y) == 1
    assert_allclose(model.coverage(theta), 1)
    assert_array_equal(suggest_documents(theta, 5), suggest_documents(THETA, 5))
    assert_allclose(required_samples(theta, 3)[1], required_samples(THETA, 3)[1])
    assert [len(test) for _, test in LabeledKFold(2).split(theta, y)] == [30, 30]
