"""Each method against its definition, a planted map or its guarantee."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_hmom import TopicLabelEstimator, required_samples
from sklearn_hmom.datasets import make_topic_labels

METHODS = ["mle", "moments", "counts", "threshold"]


@pytest.mark.parametrize(
    ("method", "with_feedback"), [("mle", False), ("moments", False), *((m, True) for m in METHODS)]
)
@pytest.mark.parametrize("noise", [0, 0.2])
def test_recovers_a_planted_map(method, with_feedback, noise):
    planted = make_topic_labels(5000, n_topics=12, n_null_topics=2, concentration=0.3, noise=noise)
    model = TopicLabelEstimator(method, null_label=planted.null_label)
    feedback = planted.topic_feedback if with_feedback else None
    model.fit(planted.data, planted.target, topic_feedback=feedback)

    assert_array_equal(model.topic_labels_, planted.topic_labels)
    assert_array_equal(model.predict(np.eye(12)), planted.topic_labels)
    is_labeled = planted.topic_labels != planted.null_label
    assert_allclose(model.coverage(planted.data), planted.data[:, is_labeled].sum(axis=1))
    assert_allclose(model.predict_proba(planted.data), planted.data @ model.label_matrix_.T)


@pytest.mark.parametrize("n_documents", [1e3, 1e9])
def test_expected_counts_are_inconsistent_without_feedback(n_documents):
    # The exact distribution of documents and labels when l = (A, B).
    theta = np.repeat([[0.9, 0.1], [0.7, 0.3]], 2, axis=0)
    y, weights = list("ABAB"), n_documents * np.array([0.9, 0.1, 0.7, 0.3]) / 2

    def labels(method, **feedback):
        return "".join(TopicLabelEstimator(method).fit(theta, y, weights, **feedback).topic_labels_)

    assert [labels(method) for method in METHODS] == ["AB", "AB", "AA", "AA"]
    assert [labels(method, topic_feedback=[0, 1, 0, 1]) for method in METHODS] == ["AB"] * 4


def test_counts_mix_feedback_and_expectation():
    theta = [[0.5, 0.5, 0], [0.2, 0.2, 0.6], [0, 0, 0], [1, 0, 0]]
    y, weights = ["a", "b", "b", ""], [2, 3, 5, 7]
    model = TopicLabelEstimator("counts", unlabeled="")

    model.fit(theta, y, weights, topic_feedback=[-1, 0, 2, 1])
    assert_allclose(model.topic_counts_, [[1, 3], [1, 0], [0, 5]])
    assert list(model.topic_labels_) == ["b", "a", "b"]

    model.fit(theta, y, weights, topic_feedback=[[0, 0, 0], [1, 1, 0], [0, 0, 0], [1, 1, 1]])
    assert_allclose(model.topic_counts_, [[1, 3], [1, 3], [0, 0]])
    assert list(model.topic_labels_) == ["b", "b", None]


@pytest.mark.parametrize("method", METHODS)
def test_feedback_overrules_the_proportions(method):
    theta = [[0.9, 0.1], [0.1, 0.9]]
    model = TopicLabelEstimator(method).fit(theta, ["a", "b"], 100, topic_feedback=[1, 0])
    assert list(model.topic_labels_) == ["b", "a"]


def test_moments_round_the_pseudo_inverse_solution():
    rng = np.random.default_rng(0)
    theta, y = rng.dirichlet(np.ones(15), 60), rng.integers(4, size=60)
    expected = (np.eye(4)[y].T @ np.linalg.pinv(theta.T)).argmax(axis=0)
    model = TopicLabelEstimator("moments").fit(theta, y)
    assert_array_equal(model.topic_labels_, expected)
    assert_array_equal(model.label_matrix_, np.eye(4)[expected].T)


def test_moments_leave_open_the_topics_that_always_come_together():
    planted = make_topic_labels(n_topics=4, n_classes=2)
    theta = np.c_[planted.data[:, :3], planted.data[:, 3:] * [0.8, 0.2]]
    model = TopicLabelEstimator("moments").fit(theta, planted.target)
    assert list(model.topic_labels_) == [*planted.topic_labels[:3], None, None]


def test_threshold_decides_at_n0_and_at_the_margin():
    n0, _ = required_samples(np.eye(4), n_classes=3)
    counts = np.array([[n0 + 1e-6, 0, 0], [n0 - 1e-6, 0, 0], [25, 50, 25], [26, 49, 25]])
    topics, y = np.nonzero(counts)
    model = TopicLabelEstimator("threshold").fit(np.eye(4)[topics], y, counts[topics, y])
    assert list(model.topic_labels_) == [0, None, 1, None]


def test_threshold_errs_at_most_delta_of_the_time():
    margin, delta, n_trials = 0.25, 0.05, 200
    # Pr(label | topic) at the very edge of the conditions: 2λ for its own, λ/2 for the others.
    truth = np.array(["a", "b", "c", "d", "?", "?"])
    names = np.array(["a", "b", "c", "d", "?"])
    chances = np.where(truth[:, None] == names, 2 * margin, margin / 2)
    n0, _ = required_samples(np.eye(6), n_classes=4, margin=margin, delta=delta)
    topics, y = np.repeat(np.arange(6), 5), np.tile(names, 6)
    theta = np.full((30, 6), 1 / 6)

    rng = np.random.default_rng(0)
    model = TopicLabelEstimator("threshold", margin=margin, delta=delta, null_label="?")
    n_errors = 0
    for _ in range(n_trials):
        # Every topic has just reached n0, so abstaining counts as an error too.
        counts = rng.multinomial(int(np.ceil(n0)), chances).ravel()
        model.fit(theta, y, counts, topic_feedback=topics)
        n_errors += any(model.topic_labels_ != truth)
    assert n_errors <= delta * n_trials


def test_threshold_counts_null_labels_towards_a_topics_total():
    # Topic 0 has 200 labels only if its 30 nulls count; "a" then falls short of the margin.
    theta, y = np.eye(2)[[0, 0, 0, 1]], ["a", "b", "?", "b"]
    model = TopicLabelEstimator("threshold", null_label="?").fit(theta, y, [90, 80, 30, 200])
    assert list(model.topic_labels_) == ["?", "b"]


@pytest.mark.parametrize(
    ("method", "weight", "remedy"),
    [("threshold", 1, "required_samples"), ("moments", 1, "distinct rows"), ("mle", 0.1, "weight")],
)
def test_warns_when_no_topic_gets_a_label(method, weight, remedy):
    theta = [[0.5, 0.3, 0.2], [0.2, 0.3, 0.5]]
    with pytest.warns(UserWarning, match=f"every topic without a label.*{remedy}"):
        model = TopicLabelEstimator(method).fit(theta, [0, 1], weight)
    assert_array_equal(model.coverage(theta), 0)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("trace", [0, 1e-5])
def test_unseen_topic_goes_to_the_null_class_or_the_prior(method, trace):
    theta, weights = np.eye(3)[:2] + trace, [300, 100]

    model = TopicLabelEstimator(method, null_label="?").fit(theta, ["a", "b"], weights)
    assert list(model.topic_labels_) == ["a", "b", "?"]
    assert_allclose(model.predict_proba([[0, 0, 1]]), [[0.75, 0.25]], atol=0.01)
    assert_allclose(model.coverage([[0.1, 0.2, 0.7]]), [0.3])

    model.fit(theta, ["a", "?"], weights)
    assert list(model.topic_labels_) == ["a", "?", "?"]
    assert_array_equal(model.predict_proba([[0, 0, 1]]), [[1, 0]])
    assert_allclose(model.coverage([[0.1, 0.2, 0.7]]), [0.1])


def test_required_samples_is_what_the_rule_needs():
    planted = make_topic_labels(20_000, n_topics=5, n_classes=2)
    n0, n_documents = required_samples(np.c_[planted.data, np.zeros(20_000)], 2, margin=0.25)
    assert n0 == pytest.approx(24 * np.log(3 * 6 / 0.05))
    assert_allclose(n_documents, [*(n0 / planted.data.mean(axis=0)), np.inf])

    n = int(1.3 * n_documents[:5].max())
    model = TopicLabelEstimator("threshold", margin=0.25)
    model.fit(planted.data[:n], planted.target[:n], topic_feedback=planted.topic_feedback[:n])
    assert_array_equal(model.topic_labels_, planted.topic_labels)


def test_generator_follows_the_model():
    planted = make_topic_labels(20_000, n_topics=6, n_null_topics=1, concentration=1, noise=0.2)
    assert sorted(planted.topic_labels) == [0, 0, 1, 1, 2, planted.null_label]
    assert_allclose(planted.data.sum(axis=1), 1)
    drawn_share = planted.data[np.arange(20_000), planted.topic_feedback]
    assert drawn_share.mean() == pytest.approx((planted.data**2).sum(axis=1).mean(), abs=0.005)
    is_wrong = planted.target != planted.topic_labels[planted.topic_feedback]
    assert is_wrong.mean() == pytest.approx(0.2 * 3 / 4, abs=0.01)


def test_generator_is_seeded_and_checked():
    assert_array_equal(make_topic_labels().data, make_topic_labels().data)
    assert (make_topic_labels().target != make_topic_labels(random_state=1).target).any()
    assert_allclose(make_topic_labels(concentration=1e-5).data.sum(axis=1), 1)
    with pytest.raises(ValueError, match="n_topics >= 5"):
        make_topic_labels(n_topics=4, n_null_topics=2)


def test_threshold_counts_only_the_rows_with_feedback():
    rng = np.random.default_rng(0)
    theta = np.array([[0.9, 0.1], [0.7, 0.3]])[rng.integers(2, size=4000)]
    cause = (rng.random(4000) < theta[:, 1]).astype(int)

    def fit(n_known):
        feedback = np.where(np.arange(4000) < n_known, cause, -1)
        return TopicLabelEstimator("threshold").fit(theta, cause, topic_feedback=feedback)

    assert list(fit(400).topic_labels_) == [0, 1]
    assert_array_equal(fit(400).topic_counts_, np.diag(np.bincount(cause[:400])))
    assert list(fit(100).topic_labels_) == [0, None]
    with pytest.warns(UserWarning, match="every topic without a label"):
        fit(0)
