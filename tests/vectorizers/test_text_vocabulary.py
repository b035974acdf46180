"""Concealed words, and the number of tokens outside the vocabulary."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.feature_selection import VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline, make_union

from sklearn_hmom import TextVectorizer
from sklearn_hmom._numeric.compiled import available_builds, using
from sklearn_hmom._vectorizers import placeholders
from sklearn_hmom._vectorizers.vocabulary import conceal, count_with_totals, is_concealed

TEXTS = ["late parcel for okonkwo", "late parcel late hunter2xq", "late refund", "refund parcel"]


@pytest.fixture(params=available_builds())
def build(request):
    with using(request.param):
        yield


def with_rare_words_concealed(vectorizer, texts=TEXTS):
    n_documents = np.ravel((vectorizer.fit_transform(texts) > 0).sum(axis=0))
    return conceal(vectorizer, np.flatnonzero(n_documents == 1))


def readable(vectorizer):
    return [name for name in vectorizer.get_feature_names_out() if not is_concealed(name)]


@pytest.mark.usefixtures("build")
@pytest.mark.parametrize("options", [{}, {"ngram_range": (1, 2)}, {"tokenizer": str.split}])
def test_concealed_words_are_counted_but_not_saved(options):
    original = TextVectorizer(**options)
    saved = pickle.dumps(with_rare_words_concealed(original))
    assert b"okonkwo" not in saved
    assert b"hunter" not in saved
    assert "okonkwo" in original.vocabulary_
    loaded, texts = pickle.loads(saved), [*TEXTS, "never seen"]
    assert_array_equal(loaded.transform(texts).toarray(), original.transform(texts).toarray())
    assert len(loaded.get_feature_names_out()) == len(original.vocabulary_)
    assert conceal(loaded, []).vocabulary_ == loaded.vocabulary_


def test_a_word_that_comes_again_is_spelled_out_in_its_column():
    original = TextVectorizer()
    vectorizer = with_rare_words_concealed(original)
    before, column = dict(vectorizer.vocabulary_), original.vocabulary_["okonkwo"]
    assert conceal(vectorizer, list(before.values())[:2]).vocabulary_ == before
    vectorizer.partial_fit(["okonkwo again"])
    assert readable(vectorizer) == ["late", "okonkwo", "parcel", "refund", "again"]
    assert vectorizer.vocabulary_["okonkwo"] == column
    assert conceal(vectorizer, [column]).vocabulary_ == before | {"again": len(before)}


def test_numbers_leave_no_digest():
    def saved(numbers):
        texts = [*TEXTS, numbers]
        return pickle.dumps(with_rare_words_concealed(TextVectorizer(ngram_range=(1, 2)), texts))

    assert saved("4111 07700900123 12:34") == saved("4222 07700900456 23:45")


def test_words_with_one_digest_keep_a_column_each(monkeypatch):
    monkeypatch.setattr(placeholders, "DIGEST_LENGTH", 0)
    vectorizer = with_rare_words_concealed(TextVectorizer())
    assert sorted(vectorizer.vocabulary_.values()) == list(range(6))


def test_a_word_that_max_df_barred_from_one_document_is_not_saved():
    vectorizer = TextVectorizer(max_df=0.4).fit(["late", "parcel", "refund"])
    vectorizer.set_params(max_df=0.1).partial_fit(["okonkwo"])
    assert b"okonkwo" in pickle.dumps(vectorizer)
    assert b"okonkwo" not in pickle.dumps(conceal(vectorizer, []))


def test_concealed_words_on_dask_and_through_skops():
    da, skops = pytest.importorskip("dask.array"), pytest.importorskip("skops.io")
    original = TextVectorizer()
    saved = skops.dumps(with_rare_words_concealed(original))
    loaded = skops.loads(saved, trusted=skops.get_untrusted_types(data=saved))
    lazy = da.from_array(np.array(TEXTS, dtype=object), chunks=2)
    expected = original.transform(TEXTS).toarray()
    assert_array_equal(loaded.transform(lazy).compute().toarray(), expected)
    assert loaded.partial_fit(lazy).vocabulary_ == original.vocabulary_


@pytest.mark.parametrize(
    "vectorizer",
    [
        CountVectorizer(),
        TfidfVectorizer(norm=None),
        make_union(TextVectorizer(), "drop", CountVectorizer(ngram_range=(1, 2))),
        make_pipeline(TextVectorizer(), TfidfTransformer()),
        make_pipeline(CountVectorizer(), VarianceThreshold(0.2)),
    ],
)
def test_other_vectorizers_keep_their_common_words(vectorizer):
    concealed = with_rare_words_concealed(vectorizer)
    assert b"okonkwo" not in pickle.dumps(concealed)
    assert b"okonkwo" in pickle.dumps(vectorizer)
    is_kept = [not is_concealed(name) for name in concealed.get_feature_names_out()]
    assert readable(concealed) == list(vectorizer.get_feature_names_out()[is_kept]) != []
    before, after = (each.transform(TEXTS).toarray() for each in (vectorizer, concealed))
    assert_array_equal(after[:, is_kept], before[:, is_kept])


def test_the_users_own_words_stay():
    given = TextVectorizer(vocabulary=["okonkwo"]).fit(TEXTS)
    for vectorizer in given, FrozenEstimator(CountVectorizer().fit(TEXTS)):
        assert conceal(vectorizer, [0]) is vectorizer


@pytest.mark.usefixtures("build")
@pytest.mark.parametrize("kind", [TextVectorizer, CountVectorizer])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [5, 0, 1]),
        ({"binary": True}, [3, 0, 1]),
        ({"stop_words": ["the"]}, [4, 0, 1]),
        ({"stop_words": ["the"], "ngram_range": (1, 2)}, [7, 0, 1]),
    ],
)
def test_totals_include_unknown_words(kind, options, expected):
    vectorizer, texts = kind(**options).fit(TEXTS), ["the late late bus bus", "", "okonkwo"]
    counts, totals = count_with_totals(vectorizer, iter(texts))
    assert_array_equal(counts.toarray(), vectorizer.transform(texts).toarray())
    assert totals.tolist() == expected


def test_weights_are_their_own_totals():
    counts, totals = count_with_totals(TfidfVectorizer().fit(TEXTS), ["late bus"])
    assert totals.tolist() == [counts.sum()]
