import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

from sklearn_hmom import TopicLabelEstimator, suggest_documents
from sklearn_hmom.datasets import make_topic_labels


def pure_documents(*sizes):
    topics = np.repeat(np.arange(len(sizes)), sizes)
    return np.eye(len(sizes))[topics], topics


def test_suggested_rows_teach_more_than_random_ones():
    planted = make_topic_labels(2000, n_topics=20, n_classes=5, concentration=0.03)

    def accuracy(rows):
        model = TopicLabelEstimator().fit(planted.data[rows], planted.target[rows])
        return model.score(planted.data, planted.target)

    at_random = [np.random.default_rng(seed).choice(2000, 25, replace=False) for seed in range(10)]
    suggested = accuracy(suggest_documents(planted.data, 25))
    assert suggested > np.mean([accuracy(rows) for rows in at_random]) + 0.05


def test_rows_are_spread_by_the_square_root_of_size():
    theta, topics = pure_documents(100, 1600, 400)
    chosen = topics[suggest_documents(theta, 67)]
    assert chosen[0] == 1
    assert_array_equal(np.bincount(chosen), [9, 39, 19])


def test_first_row_is_typical_and_later_ones_balance_it():
    theta = [[0.6, 0.4, 0]] * 5 + [[0.6, 0, 0.4]] * 5 + [[0.6, 0.2, 0.2]]
    first, *others = suggest_documents(theta, 3)
    assert first == 10
    assert sorted(row // 5 for row in others) == [0, 1]


def test_next_rows_go_where_labels_are_missing_then_where_they_disagree():
    theta, topics = pure_documents(20, 20, 20)
    y = np.full(60, -1)
    y[[0, 1, 20, 21]] = 0, 0, 0, 1
    assert_array_equal(topics[suggest_documents(theta, 4, y=y, unlabeled=-1)], [2, 2, 1, 2])


@pytest.mark.parametrize("exclude", [[3, 4], {3, 4}, range(3, 5), np.isin(np.arange(30), [3, 4])])
def test_every_open_row_comes_once_and_empty_rows_last(exclude):
    theta, y = make_topic_labels(30).data, np.r_[0, 1, np.full(28, -1)]
    theta[[0, 3, 7]] = 0
    rows = suggest_documents(theta, 26, y=y, unlabeled=-1, exclude=exclude)
    assert sorted(rows) == [2, *range(5, 30)]
    assert rows[-1] == 7


def test_asking_for_more_extends_the_list():
    theta = make_topic_labels(200).data
    assert_array_equal(suggest_documents(theta, 40)[:15], suggest_documents(theta, 15))
    assert suggest_documents(theta, 0, exclude=[]).shape == (0,)


def test_the_seed_breaks_ties():
    for theta in np.ones((50, 2)), np.zeros((50, 2)):
        first, again, other = (suggest_documents(theta, 5, random_state=s) for s in (1, 1, 2))
        assert_array_equal(first, again)
        assert set(first) != set(other)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n": 4}, "more than the 3 rows"),
        ({"n": 3, "exclude": [0]}, "more than the 2 rows"),
        ({"n": 1.5}, "n=1.5"),
        ({"n": 1, "y": [0, -1, -1]}, "without `unlabeled`"),
        ({"n": 1, "y": [0, -1], "unlabeled": -1}, "X has 3 rows"),
        ({"n": 1, "exclude": [3]}, "positions from 0 to 2"),
        ({"n": 1, "exclude": [True]}, "mask of length 3"),
    ],
)
def test_bad_requests_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        suggest_documents(np.eye(3), **arguments)


@pytest.mark.parametrize("container", [np.array, sp.csr_array])
@pytest.mark.parametrize("n_empty", [1, 300])
@pytest.mark.parametrize("answer", [[0.5, 0.3, 0.1, 0.1], [0.25] * 4], ids=["sizes", "equal"])
def test_a_topic_models_answer_to_empty_documents_comes_last(answer, n_empty, container):
    topics = np.repeat(np.arange(4), [50, 30, 10, 10])
    theta = 20 * np.eye(4)[topics] + np.random.default_rng(0).random((100, 4))
    rows = suggest_documents(container(np.r_[theta, [answer] * n_empty]), 100)
    assert sorted(rows) == list(range(100))


@pytest.mark.parametrize("container", [np.array, sp.csr_array])
def test_copies_come_after_every_other_row(container):
    originals = np.random.default_rng(0).dirichlet(np.full(6, 0.2), 20)
    source = np.r_[np.arange(20), np.repeat([0, 1, 2], 30)]
    y = np.where(np.arange(110) == 0, 0, -1)
    rows = suggest_documents(container(originals[source]), 30, y=y, unlabeled=-1, exclude=[1])
    assert sorted(source[rows[:18]]) == list(range(2, 20))
    assert len(set(rows)) == 30
