import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_hmom.datasets import (
    load_scipy_docs,
    make_lda,
    make_nested_topics,
    make_single_topic,
    make_survey,
    make_tickets,
    make_topic_labels,
)

GENERATORS = [make_single_topic, make_nested_topics, make_lda]


@pytest.mark.parametrize("generate", GENERATORS)
def test_words_follow_the_returned_parameters(generate):
    corpus = generate(4000, document_length=60, random_state=0)
    X = corpus.data.toarray()
    theta = corpus.get("theta", np.eye(len(corpus.weights))[corpus.target])
    assert set(X.sum(axis=1)) == {60}
    assert_allclose(theta.mean(axis=0), corpus.weights, atol=0.03)
    assert_allclose(np.linalg.lstsq(theta, X / 60, rcond=None)[0], corpus.components, atol=0.01)


@pytest.mark.parametrize("generate", GENERATORS)
def test_seeds_and_bad_sizes(generate):
    first, again, other = (generate(20, random_state=seed).data for seed in (0, 0, 1))
    assert (first != again).nnz == 0 < (first != other).nnz
    with pytest.raises(ValueError, match="n_documents=0"):
        generate(0)


def test_seeded_corpora_stay_the_same():
    corpus = make_single_topic(6000, n_topics=100, random_state=0)
    assert (corpus.data @ np.arange(200)).sum() == 29625321
    assert (make_nested_topics(6000, random_state=0).data @ np.arange(100)).sum() == 62483562
    labeled = make_topic_labels(6000, n_topics=100, noise=0.1)
    assert labeled.target @ np.arange(6000) == 17816094


@pytest.mark.parametrize(
    ("generate", "options", "dense_results"),
    [
        (make_single_topic, {"document_length": 5}, 0),
        (make_lda, {"document_length": 5}, 1),
        (make_topic_labels, {}, 1),
    ],
)
def test_memory_follows_the_result(generate, options, dense_results):
    tracemalloc.start()
    try:
        generate(10_000, n_topics=500, random_state=0, **options)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < (dense_results + 0.3) * 8 * 10_000 * 500


def test_scipy_docs_are_distinct_and_do_not_give_away_their_label():
    docs = load_scipy_docs()
    assert len(set(docs.data)) == len(docs.data) == len(docs.target) == len(docs.names) > 800
    assert np.bincount(docs.target, minlength=8).min() > 15
    assert sum("from scipy" in text for text in docs.data) < len(docs.data) / 50
    for name, label in zip(docs.names, docs.target, strict=True):
        assert name.split(".")[1] == docs.target_names[label]


def test_a_survey_has_blanks_strays_several_subjects_and_a_drift():
    survey = make_survey()
    is_blank = np.array([not any(map(str.isalpha, text)) for text in survey.data])
    is_other, wifi = survey.mentions[:, -1], survey.mentions[:, survey.target_names.index("Wifi")]
    assert survey.mentions[np.arange(3000), survey.target].all()
    assert is_other[is_blank].all()
    assert 200 < is_blank.sum() < 280
    assert 5 < is_other.sum() - is_blank.sum() < 30
    assert set(survey.mentions.sum(axis=1)) == {1, 2, 3}
    assert wifi[-1000:].sum() > 2 * wifi[:1000].sum()
    assert not any(set(text) & set("[|]") for text in survey.data)
    assert make_survey().data == survey.data != make_survey(random_state=1).data


def test_tickets_change_in_june_as_described():
    tickets = make_tickets()
    themes = np.array(tickets.target_names)[tickets.target]
    in_june = tickets.dates >= np.datetime64("2026-06-01")
    assert (np.diff(tickets.dates).astype(int) >= 0).all()
    assert not any(set(text) & set("[|]") or "ITEM" in text for text in tickets.data)
    assert set(themes[in_june]) - set(themes[~in_june]) == {"app crash"}
    per_day = [
        np.sum(themes[rows] == "late delivery") / n for rows, n in [(in_june, 30), (~in_june, 151)]
    ]
    assert per_day[0] / per_day[1] == pytest.approx(2.25, abs=0.4)
    assert make_tickets().data == tickets.data != make_tickets(random_state=1).data
