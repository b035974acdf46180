"""What LandmarkVectorizer counts, and what the models make of it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.pipeline import make_pipeline, make_union
from threadpoolctl import threadpool_limits

from sklearn_hmom import (
    SIDIWO,
    HierarchicalMoMClustering,
    LandmarkVectorizer,
    TextVectorizer,
    TopicClassifier,
    top_words,
    topic_info,
    with_keywords,
)

NOISE = np.random.default_rng(0).standard_normal((600, 200))


def agreement(vectors, y, score=adjusted_rand_score):
    pipe = make_pipeline(LandmarkVectorizer(), HierarchicalMoMClustering(y.max() + 1))
    return score(y, pipe.fit_predict(vectors))


def test_a_vector_counts_six_fine_landmarks_the_nearest_twice_and_ten_broad_ones():
    vectorizer = LandmarkVectorizer()
    X = vectorizer.fit_transform(NOISE).toarray()
    assert X.shape == (600, 200 + 48)
    atlas = vectorizer._atlas
    points = (NOISE / np.linalg.norm(NOISE, axis=1, keepdims=True) - atlas.center) @ atlas.axes
    closeness = np.c_[points, np.full(600, atlas.fine.height)] @ atlas.fine.landmarks.T
    ranked = np.take_along_axis(X[:, :200], np.argsort(-closeness), axis=1)
    # Rounding may swap two landmarks that are all but equally near.
    assert np.mean((ranked == [2, 1, 1, 1, 1, 1] + [0] * 194).all(axis=1)) > 0.95
    assert np.median(X[:, 200:].sum(axis=1)) == 10


def test_batches_and_threads_change_nothing():
    near_copies = NOISE[:20].repeat(30, axis=0) + 1e-3 * NOISE
    with threadpool_limits(2):
        X = LandmarkVectorizer().fit_transform(near_copies).toarray()
    with threadpool_limits(1):
        vectorizer = LandmarkVectorizer().fit(near_copies)
        singly = [vectorizer.transform([vector]).toarray()[0] for vector in near_copies[::7]]
    assert_array_equal(singly, X[::7])


def test_the_length_of_an_embedding_does_not_matter():
    vectorizer = LandmarkVectorizer().fit(NOISE)
    scaled = NOISE * 2.0 ** np.arange(-30, 30).repeat(10)[:, None]
    assert (vectorizer.transform(scaled) != vectorizer.transform(NOISE)).nnz == 0


@pytest.mark.parametrize("width", [1, 2, 200])
@pytest.mark.parametrize("rows", [[0], [0, 0, 0], [0, 1], [0, 1, 2] * 20, []])
def test_zero_vectors_copies_and_few_rows_fit(rows, width):
    X = LandmarkVectorizer().fit_transform(np.r_[NOISE[rows, :width], np.zeros((2, width))])
    assert X.getnnz(axis=1).astype(bool).tolist() == [True] * len(rows) + [False] * 2
    assert len(np.unique(X[: len(rows)].toarray(), axis=0)) == len(set(rows))


def test_a_small_corpus_has_landmarks_in_every_class():
    assert agreement(*make_blobs(100, n_features=64, centers=10, random_state=0)) == 1


def test_short_vectors_are_positions():
    along_one_ray = [[2, 2], [6, 6], [10, 10], [14, 14]]
    assert agreement(*make_blobs(5000, centers=along_one_ray, cluster_std=0.4, random_state=0)) == 1


def test_broad_landmarks_hold_a_class_of_many_parts_together():
    part, scores = np.arange(1200) % 60, []
    for rng in map(np.random.default_rng, range(3)):
        classes, parts = rng.standard_normal((3, 128)), rng.standard_normal((60, 128))
        vectors = 0.5 * classes[part % 3] + parts[part] + 0.5 * rng.standard_normal((1200, 128))
        assert agreement(vectors, part) > 0.9
        scores.append(agreement(vectors, part % 3))
    assert np.median(scores) > 0.9  # now and then a part ends up in the wrong class


def test_one_loud_dimension_does_not_choose_the_neighbors():
    vectors = NOISE[np.arange(600) % 30, :64] + 0.7 * NOISE[:, 64:128]
    vectors[:, 0] = 15 * NOISE[:, -1]
    assert agreement(vectors, np.arange(600) % 30) > 0.6


def test_digits():
    assert agreement(*load_digits(return_X_y=True), normalized_mutual_info_score) > 0.84


# Four themes. Words tell 0 and 1 from 2 and 3, and vectors tell even from odd.
THEMES = np.arange(400) % 4


def crossed_table(n_words):
    rng = np.random.default_rng(0)
    stems = np.array(["goal", "moon"])[THEMES // 2]
    texts = [
        " ".join(f"{stem}{n}" for n in rng.integers(4 * n_words, size=n_words)) for stem in stems
    ]
    vectors = rng.standard_normal((2, 64))[THEMES % 2] + rng.standard_normal((400, 64))
    return pd.DataFrame({"text": texts, "vector": list(vectors)})


def both():
    return make_column_transformer((LandmarkVectorizer(), "vector"), (TextVectorizer(), "text"))


@pytest.mark.parametrize(
    ("model", "n_words"),
    [(HierarchicalMoMClustering, 5), (HierarchicalMoMClustering, 300), (SIDIWO, 5)],
)
def test_neither_words_nor_landmarks_drown_the_other(model, n_words):
    rows = THEMES < 3  # the fourth is a linear combination of these, which moments cannot separate
    pipe = make_pipeline(both(), model(3)).fit(crossed_table(n_words)[rows])
    assert adjusted_rand_score(THEMES[rows], pipe[-1].labels_) > 0.95
    assert {word[:4] for words in top_words(pipe) for word in words} == {"goal", "moon"}


def test_edits_and_updates_with_words_and_landmarks():
    table = crossed_table(5)
    pipe = make_pipeline(both(), HierarchicalMoMClustering(4)).fit(table[:300])
    X, before = pipe[0].transform(table), pipe.predict(table)
    pair = np.unique(before[:2])
    tree = pipe[-1].merge(pair).split(pair[0], X)
    assert adjusted_rand_score(before, tree.predict(X)) > 0.95

    later = table[300:].assign(text=table["text"][300:] + np.where(THEMES[300:], "", " offside"))
    pipe[0].named_transformers_["textvectorizer"].partial_fit(later["text"])
    pipe[-1].partial_fit(pipe[0].transform(later))
    assert np.mean(pipe.predict(table) == before) > 0.97
    assert "offside" in top_words(pipe, 25)[before[0]]


def test_landmarks_alone_give_sizes_and_typical_documents():
    vectors = crossed_table(5)["vector"]
    pipe = make_pipeline(LandmarkVectorizer(), HierarchicalMoMClustering(2)).fit(vectors)
    info = topic_info(pipe, vectors)
    assert info["size"].tolist() == [200, 200]
    assert not info["words"].map(len).any()


def test_a_classifier_learns_from_words_and_landmarks():
    table, known = crossed_table(5), np.where(np.arange(400) < 20, THEMES, -1)
    pipe = make_pipeline(both(), TopicClassifier(unlabeled=-1)).fit(table, known)
    assert pipe.score(table, THEMES) > 0.9


def test_keywords_reach_synonyms_through_the_encoder():
    def encode(texts):
        vectors = [
            NOISE[len(text) % 2, :32] + NOISE[sum(text.encode()) % 600, :32] / 3 for text in texts
        ]
        return np.array(vectors)

    texts = [f"w{n}" + "x" * (n % 2) for n in range(100, 300)]  # no two share a word
    union = make_union(TextVectorizer(), LandmarkVectorizer(encode))
    pipe = make_pipeline(union, TopicClassifier(unlabeled=-1))
    pipe.fit(*with_keywords(texts, {0: ["even"], 1: ["odd"]}))
    assert pipe.score(texts, np.arange(200) % 2) > 0.95
