"""partial_fit keeps what the model has, learns words, and opens clusters for new themes only."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from models import PAPER, assert_sound
from numpy.testing import assert_allclose, assert_array_equal
from refining import centers_of
from saving import load
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.metrics import adjusted_rand_score, f1_score

from sklearn_hmom import HierarchicalMoMClustering, TextVectorizer
from sklearn_hmom._model import migrate
from sklearn_hmom._refine.reassign import reassign_batch
from sklearn_hmom._utils.saving import TAG
from sklearn_hmom.datasets import load_scipy_docs, make_single_topic

CORPUS = make_single_topic(1200, n_words=300, n_topics=6, document_length=30, random_state=0)
X, TARGET = CORPUS.data, CORPUS.target
IS_EARLY = np.arange(1200) < 600
EARLY, USUAL = X[IS_EARLY & (TARGET < 4)], X[~IS_EARLY & (TARGET < 4)]


@pytest.fixture(scope="module")
def fitted():
    return HierarchicalMoMClustering(4).fit(EARLY)


@pytest.fixture
def model(fitted):
    return copy.deepcopy(fitted)


def test_the_first_call_is_fit(fitted):
    first = HierarchicalMoMClustering(4).partial_fit(EARLY, grow=True)
    assert_array_equal(first.transform(X), fitted.transform(X))
    assert first.new_clusters_.shape == (0,)


def test_batches_add_up_to_one_fit(model):
    for start in range(0, USUAL.shape[0], 150):
        batch = USUAL[start : start + 150]
        assert_array_equal(model.partial_fit(batch).labels_, model.predict(batch))
    both = sparse.vstack([EARLY, USUAL])
    whole = HierarchicalMoMClustering(4).fit(both)
    assert adjusted_rand_score(whole.labels_, model.predict(both)) == 1
    order = [whole.labels_[model.predict(both) == cluster][0] for cluster in range(4)]
    assert_allclose(model.weights_, whole.weights_[order])
    assert_allclose(model.components_, whole.components_[order], atol=1e-3)
    tree = model.tree_
    assert_array_equal(tree.n_node_samples[tree.leaves], np.bincount(model.predict(both)))


def test_names_ids_and_edits_are_kept():
    model = HierarchicalMoMClustering(3).fit(X[IS_EARLY])
    model = model.split(np.bincount(model.labels_).argmax(), X[IS_EARLY], n_clusters=3)
    was_kept = model.predict(X) != 1
    model = model.drop(1, X[IS_EARLY]).merge([0, 1]).rename({2: "kept"}, nodes={0: "all"})
    before, tree, old = model.predict(X), model.tree_, model._model
    assert_array_equal(model.partial_fit(X[~IS_EARLY], grow=True).labels_, model.predict(X)[600:])
    assert np.mean((model.predict(X) == before)[was_kept]) > 0.95
    assert model._model.node_names == old.node_names
    assert_array_equal(model.cluster_ids_, old.taxonomy.ids)
    assert_array_equal(model.tree_.parent, tree.parent)


def test_a_dropped_theme_neither_comes_back_nor_changes_the_other_centers(model):
    theme = TARGET[IS_EARLY & (TARGET < 4)][model.labels_ == 0][0]
    dropped = model.drop(0, EARLY)
    updated = copy.deepcopy(dropped).partial_fit(X[~IS_EARLY & (theme == TARGET)], grow=True)
    assert updated.n_clusters_ == 3
    old, new = (centers_of(m).statistics.sizes for m in (dropped, updated))
    assert_array_equal(new > old, [True, False, False, False])


def test_documents_of_a_batch_support_each_other(model):
    """Of a cluster's documents in a new jargon, those without a known word follow the others."""
    rng, known = np.random.default_rng(0), EARLY[model.labels_ == 3][:60].toarray()
    known[::3] = 0
    batch = np.hstack([known, rng.poisson(0.3, (60, 20))])
    usual = sparse.hstack([USUAL, sparse.csr_array((USUAL.shape[0], 20))])
    before = centers_of(model).statistics.sizes + np.bincount(model.predict(USUAL))
    model.partial_fit(sparse.vstack([batch, usual]))
    assert centers_of(model).statistics.sizes[3] - before[3] > 55


@pytest.fixture(scope="module")
def prose():
    docs = load_scipy_docs()
    rows = np.random.default_rng(0).permutation(len(docs.data))[:600]
    return TextVectorizer().fit_transform(np.array(docs.data, dtype=object)[rows])


def test_word_weights_follow_the_batches(prose):
    model = HierarchicalMoMClustering(6).fit(prose[:300])
    everywhere, once = np.ones((300, 1)), np.eye(300, 1)
    model.partial_fit(sparse.hstack([prose[300:], everywhere, once]))
    assert model.word_weights_[-2] < 0.6
    assert model.word_weights_[-1] == 0
    model.partial_fit(sparse.hstack([prose[:1], [[0, 1]]]))
    assert model.word_weights_[-1] > 0.5


def test_given_word_weights_stay_and_new_columns_get_1():
    given = np.arange(300) % 3
    model = HierarchicalMoMClustering(4, word_weights=given).fit(EARLY[:20])
    model.partial_fit(with_footer(2)).partial_fit(with_footer(2))
    used = np.flatnonzero(with_footer(2).sum(axis=0))
    assert_array_equal(model.word_weights_[used], np.append(given, [1, 1])[used])


@pytest.mark.parametrize(("step", "kept"), [(1, 0.8), (9, 0.9)])
def test_earlier_counts_fade_to_their_share_but_not_far(model, step, kept):
    before = centers_of(model).statistics.masses.sum()
    after = centers_of(model.partial_fit(EARLY[::step])).statistics.masses.sum()
    assert_allclose(after / before, kept + 1 / step, rtol=0.02)


def test_a_new_center_starts_at_half_weight(model):
    centers = centers_of(model.partial_fit(X[TARGET == 5], grow=True)).statistics
    per_document = centers.masses / centers.sizes
    assert_allclose(per_document[4] / per_document[:4].mean(), 0.5 / 0.8, rtol=0.05)


def test_a_new_center_of_few_documents_keeps_most_of_their_weight(model):
    batch = X[np.flatnonzero(TARGET == 5)[:15]]
    centers = centers_of(model.partial_fit(batch, grow=True)).statistics
    per_document = centers.masses / centers.sizes
    assert 0.8 < per_document[4] / per_document[:4].mean() < 1


def test_only_a_large_batch_is_first_reassigned_under_loosened_centers(model):
    with patch("sklearn_hmom._update.update.reassign_batch", wraps=reassign_batch) as spy:
        model.partial_fit(USUAL).partial_fit(USUAL[:50])
    assert [call.args[3] for call in spy.call_args_list] == [5, 1, 1]


def test_a_batch_beyond_the_sample_counts_in_full(model, monkeypatch):
    monkeypatch.setattr("sklearn_hmom._data.sample.SAMPLE_ENTRIES", 1)
    monkeypatch.setattr("sklearn_hmom._data.sample.SAMPLE_ROWS_PER_CLUSTER", 80)
    late = ~IS_EARLY & (TARGET < 5)
    model.partial_fit(X[late], grow=True)
    assert adjusted_rand_score(TARGET[late], model.labels_) > 0.98
    assert_allclose(centers_of(model).statistics.sizes.sum(), EARLY.shape[0] + late.sum())


@pytest.mark.parametrize("name", ["tree", "cut", "auto", "tfidf"])
def test_models_of_format_1_can_be_updated(name):
    old, data, _ = load("format-1-text")[name]
    before, n_rows = old.predict(data), old.tree_.n_node_samples[0]
    old.partial_fit(np.pad(data, [(0, 0), (0, 1)], constant_values=1), grow=True)
    assert np.mean(old.predict(np.pad(data, [(0, 0), (0, 1)])) == before) > 0.9
    assert old.tree_.n_node_samples[0] == n_rows + len(data)
    assert pickle.loads(pickle.dumps(old)).word_weights_[-1] == 1


def test_sampled_centers_of_format_1_get_the_scale_of_damped_documents():
    centers = {TAG: "Centres", "counts": {"data": np.full(4, 160.0)}, "sizes": np.array([4.0, 6])}
    centers |= {"odds": 1.0, "sharpness": 1.0}
    for n_words, expected in [(640, 20), (5000, 160)]:
        assert migrate._assigner(centers, n_words)["statistics"]["counts"]["data"][0] == expected


def tickets(subjects, n, seed):
    rng = np.random.default_rng(seed)
    return [" ".join(rng.choice(subjects[row % len(subjects)].split(), 5)) for row in range(n)]


THEMES = ["goal team match coach league", "bread flour oven yeast", "train seat delay platform"]


@pytest.mark.parametrize("batch_size", [60, 1])
@pytest.mark.parametrize("hashed", [False, True])
def test_new_words_are_learned_also_within_a_split(hashed, batch_size):
    vectorizer = HashingVectorizer(alternate_sign=False, norm=None) if hashed else TextVectorizer()
    first = vectorizer.fit_transform(tickets(THEMES, 60, 0))
    model = HierarchicalMoMClustering(2).fit(first)
    model = model.split(np.bincount(model.labels_).argmax(), first)
    new_words = ["offside", "sourdough", "sleeper"]
    later = [f"{text} {new_words[row % 3]}" for row, text in enumerate(tickets(THEMES, 15, 1))]
    for start in range(0, 15, batch_size):
        batch = later[start : start + batch_size]
        model.partial_fit(vectorizer.partial_fit(batch).transform(batch))
    expected = model.predict(vectorizer.transform(THEMES))
    assert len(set(expected)) == 3
    assert_array_equal(model.predict(vectorizer.transform(new_words)), expected)
    assert model.word_weights_[vectorizer.transform(new_words).indices].min() > 0
    assert pickle.loads(pickle.dumps(model)).n_features_in_ == vectorizer.transform([""]).shape[1]


@pytest.mark.parametrize("n_new", [1, 2])
def test_each_new_theme_gets_a_cluster(model, n_new):
    late, before = ~IS_EARLY & (4 + n_new > TARGET), model.predict(EARLY)
    model.partial_fit(X[late], grow=True)
    assert_sound(model, X[late])
    assert_array_equal(model.new_clusters_, 4 + np.arange(n_new))
    assert adjusted_rand_score(TARGET[late], model.labels_) > 0.98
    assert_array_equal(model.predict(EARLY), before)
    assert model.get_params()["n_clusters"] == 4
    assert_array_equal(model.merge([0, 1]).new_clusters_, 3 + np.arange(n_new))
    assert not model.partial_fit(X[IS_EARLY & (4 + n_new > TARGET)], grow=True).new_clusters_.size


def test_a_batch_may_hold_nothing_but_the_new_theme(model):
    assert_array_equal(np.unique(model.partial_fit(X[TARGET == 5], grow=True).labels_), [4])


def test_a_theme_is_found_in_tf_idf():
    values = TfidfTransformer().fit_transform(X)
    model = HierarchicalMoMClustering(5).fit(values[IS_EARLY & (TARGET < 5)])
    model.partial_fit(values[~IS_EARLY], grow=True)
    assert f1_score(TARGET[~IS_EARLY] == 5, model.labels_ == 5) > 0.95


def with_footer(n_words):
    footer = np.outer(np.arange(USUAL.shape[0]) % 3 == 0, np.ones(n_words))
    return sparse.hstack([USUAL, footer])


NOTHING_NEW = {
    "more of the same": lambda: USUAL,
    "a surge of a known theme": lambda: X[~IS_EARLY & (TARGET == 2)],
    "longer documents": lambda: USUAL * 3,
    "a footer": lambda: with_footer(25),
    "a tag": lambda: with_footer(1),
    "copies of one stray": lambda: sparse.vstack([USUAL, *[X[TARGET == 5][:1]] * 200]),
    "three strays": lambda: sparse.vstack([USUAL, X[TARGET == 5][:3]]),
    "one document": lambda: X[TARGET == 5][:1],
}


@pytest.mark.parametrize("batch", NOTHING_NEW.values(), ids=NOTHING_NEW)
def test_nothing_else_opens_a_cluster(model, batch):
    assert model.partial_fit(batch(), grow=True).n_clusters_ == 4


def test_a_footer_does_not_hide_a_theme(model):
    late = ~IS_EARLY & (TARGET < 5)
    footers = np.arange(late.sum())[:, None] % 3 == np.repeat([0, 1], 4)
    model.partial_fit(sparse.hstack([X[late], footers * 1.0]), grow=True)
    assert model.n_clusters_ == 5
    assert f1_score(TARGET[late] == 4, model.labels_ == 4) > 0.95


def test_a_theme_needs_grow_and_the_least_size(model):
    assert copy.deepcopy(model).partial_fit(X[~IS_EARLY]).n_clusters_ == 4
    model.set_params(min_cluster_size=300)
    assert model.partial_fit(X[~IS_EARLY], grow=True).n_clusters_ == 4


@pytest.mark.parametrize(("new", "kin"), [([5], [4]), ([2], [3]), ([6], [4, 5]), ([0], [2, 3])])
def test_a_new_theme_stands_beside_its_kin(new, kin):
    rng, topics = np.random.default_rng(0), [np.ones(400)]
    for _ in range(3):
        topics = [topic * rng.lognormal(0, 1.2, 400) for topic in topics for _ in range(2)]
    target = np.arange(1600) % 8
    data = rng.multinomial(40, (topics / np.sum(topics, axis=1, keepdims=True))[target])
    absent = [new[0], new[0] ^ 1] if len(kin) == 2 else new
    early = (np.arange(1600) < 800) & ~np.isin(target, absent)
    model = HierarchicalMoMClustering(8 - len(absent)).fit(data[early])
    model.partial_fit(data[800:][~np.isin(target[800:], absent[1:])], grow=True)
    tree = model.tree_
    (leaf,) = tree.leaves[model.new_clusters_]
    beside = model.decision_path(data[early])[:, tree.parent[leaf]].toarray().ravel() > 0
    assert np.flatnonzero(np.bincount(target[early][beside]) > 20).tolist() == kin


def test_weights_and_dask_chunks_give_the_same_update(fitted):
    late, weights = X[~IS_EARLY], np.arange(600) % 3
    repeated = late[np.repeat(np.arange(600), weights)]
    expected = copy.deepcopy(fitted).partial_fit(repeated, grow=True)
    for data in (late, da.from_array(late.toarray(), chunks=(250, 300))):
        model = copy.deepcopy(fitted).partial_fit(data, sample_weight=weights, grow=True)
        assert_array_equal(model.labels_, expected.predict(late))
        assert_allclose(model.transform(X), expected.transform(X), atol=1e-5)
        assert_allclose(model.components_, expected.components_)


def test_the_saved_size_does_not_follow_the_documents_seen(model):
    sizes = [len(pickle.dumps(model.partial_fit(USUAL))) for _ in range(6)]
    assert sizes[-1] == sizes[1]


@pytest.mark.parametrize("batch", [X[:0], np.zeros((0, 300)), [], np.zeros((3, 300))], ids=str)
def test_an_empty_batch_changes_nothing(model, fitted, batch):
    assert len(model.partial_fit(batch, grow=True).labels_) == np.shape(batch)[0]
    assert_array_equal(model.transform(X), fitted.transform(X))
    assert_array_equal(model.components_, fitted.components_)
    assert_array_equal(model.tree_.n_node_samples, fitted.tree_.n_node_samples)


def test_a_failed_or_interrupted_update_changes_nothing(model):
    saved, wider = pickle.dumps(model), with_footer(2)
    with pytest.raises(ValueError, match=r"299 features.*expecting 300.*vectorizer"):
        model.partial_fit(USUAL[:, :-1])
    with pytest.raises(ValueError, match="Negative"):
        model.partial_fit(-wider)
    with pytest.raises(ValueError, match="grow='yes' is not valid"):
        model.partial_fit(wider, grow="yes")
    with pytest.raises(ValueError, match="pass X to `partial_fit` first"):
        model.predict(wider)
    interrupt = patch("sklearn_hmom._update.update.with_new_leaves", side_effect=KeyboardInterrupt)
    with interrupt, pytest.raises(KeyboardInterrupt):
        model.partial_fit(wider, grow=True)
    assert pickle.dumps(model) == saved


def test_a_wider_table_must_begin_with_the_known_columns():
    table = pd.DataFrame(X[:200].toarray()).add_prefix("word")
    model = HierarchicalMoMClustering(2).fit(table.iloc[:, :250])
    with pytest.raises(ValueError, match="does not begin with"):
        model.partial_fit(table.iloc[:, ::-1])
    assert_array_equal(model.partial_fit(table).feature_names_in_, table.columns)


@pytest.mark.parametrize("setting", [PAPER, {"alpha0": 1.0}], ids=str)
def test_a_setting_that_cannot_be_updated_names_the_one_that_can(setting):
    fitted = HierarchicalMoMClustering(2, **setting).fit(EARLY).set_params(refine=True, alpha0=0)
    for model in (HierarchicalMoMClustering(**setting), fitted):
        assert not hasattr(model, "partial_fit")
        with pytest.raises(AttributeError) as caught:
            model.partial_fit(USUAL)
        assert "Fit with alpha0=0 and refine=True" in str(caught.value.__cause__)


def test_an_update_keeps_the_topics_that_em_corrected():
    corpus = make_single_topic(
        6000, n_words=30, n_topics=2, document_length=10, topic_concentration=5, random_state=0
    )
    model = HierarchicalMoMClustering(2).fit(corpus.data)
    before, hard = model.components_, np.eye(2)[model.labels_].T @ corpus.data
    bias = abs(before - hard / hard.sum(axis=1, keepdims=True)).sum()
    assert abs(model.partial_fit(corpus.data[:20]).components_ - before).sum() < bias / 10


def test_an_update_adds_copies_to_a_center_once(model):
    before = centers_of(model).statistics.sizes.sum()
    model.partial_fit(sparse.vstack([USUAL[:20], USUAL[[0] * 200]]))
    assert centers_of(model).statistics.sizes.sum() - before == pytest.approx(20)
    assert model.tree_.n_node_samples[0] == EARLY.shape[0] + 220


def test_columns_that_were_inserted_before_known_ones_are_refused(model):
    new = sparse.csr_array(np.eye(USUAL.shape[0], 7))
    with pytest.raises(ValueError, match=r"7 new columns.*near column (9|10)\d.*must come last"):
        model.partial_fit(sparse.hstack([USUAL[:, :100], new, USUAL[:, 100:]]))
    assert model.partial_fit(sparse.hstack([USUAL, new])).n_features_in_ == 307


@pytest.mark.parametrize("seed", [0, 18, 21])  # with the last two, a shift gains by chance
def test_columns_of_a_vectorizer_that_was_fitted_again_warn(seed):
    texts = [text[:300] for text in load_scipy_docs().data]
    texts = np.random.default_rng(seed).permutation(texts)[:400].tolist()
    model = HierarchicalMoMClustering(4).fit(TextVectorizer().fit_transform(texts[::2]))
    with pytest.warns(match="vectorizer had been fitted again"):
        model.partial_fit(TextVectorizer().fit(texts).transform(texts[1::2]))


def test_a_prediction_during_an_update_is_the_old_answer(model):
    """The update runs to its end between a prediction's check of X and its scoring."""
    expected, check = model.transform(X), HierarchicalMoMClustering._check_input
    updates = [X[~IS_EARLY]]

    def check_and_update(self, data, *, reset):
        if updates:
            with ThreadPoolExecutor(1) as thread:
                thread.submit(model.partial_fit, updates.pop(), grow=True).result()
        return check(self, data, reset=reset)

    with patch.object(HierarchicalMoMClustering, "_check_input", check_and_update):
        assert_array_equal(model.transform(X), expected)
    assert model.n_clusters_ == 6
