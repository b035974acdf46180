"""grow=True gathers evidence over batches, and opens one cluster for each new theme."""

import copy
import pickle

import numpy as np
import pytest
from models import assert_sound
from numpy.testing import assert_allclose, assert_array_equal
from refining import centers_of
from saving import ROUND_TRIPS, load
from sklearn.metrics import adjusted_rand_score

from sklearn_hmom import HierarchicalMoMClustering
from sklearn_hmom._update import themes

# Each theme has 40 words of its own, and all share 40 common ones.
COMMON, KIN, *OWN = np.eye(12).repeat(40, axis=1) / 40
TOPICS = 0.6 * COMMON + 0.4 * np.array(OWN)
KNOWN = [0, 1, 2, 3]


def draw(target, seed, topics=TOPICS):
    return np.random.default_rng(seed).multinomial(25, topics[target])


EARLY = draw(KNOWN * 100, 0)


@pytest.fixture(scope="module")
def fitted():
    return HierarchicalMoMClustering(4).fit(EARLY)


@pytest.fixture
def model(fitted):
    return copy.deepcopy(fitted)


def day(number, new=()):
    return draw([*KNOWN * 4, *new], 100 + number)


@pytest.mark.parametrize("size", [20, 100])
def test_five_themes_in_one_batch_open_five_clusters(model, size):
    target = [*range(9)] * size
    model.partial_fit(draw(target, 1), grow=True)
    assert len(model.new_clusters_) == 5
    assert adjusted_rand_score(target, model.labels_) > 0.98


def n_opened(model, target):
    return len(copy.deepcopy(model).partial_fit(draw(target, 1), grow=True).new_clusters_)


@pytest.mark.parametrize(
    ("target", "n_themes", "step_off"),
    [
        (KNOWN * 50 + [4] * 200 + [5] * 20, 2, ("N_ROUNDS", 1)),
        (KNOWN * 20 + [0] * 300, 0, ("N_EM_STEPS", 0)),
        (KNOWN * 50 + [4] * 200, 1, ("SAME_THEME", np.inf)),
    ],
    ids=["a large theme hides no small one", "a known one may surge", "seeds of one are merged"],
)
def test_the_number_of_themes_depends_on_each_step(fitted, monkeypatch, target, n_themes, step_off):
    assert n_opened(fitted, target) == n_themes
    monkeypatch.setattr(themes, *step_off)
    assert n_opened(fitted, target) != n_themes


def test_a_subject_without_a_cluster_is_new_only_if_it_multiplies():
    model = HierarchicalMoMClustering(4).fit(draw(KNOWN * 1000 + [4] * 200, 0))
    assert [n_opened(model, KNOWN * 1000 + [4] * size) for size in (360, 800)] == [0, 1]


def trickled(model, n_days=10):
    """Two documents a day are of a new theme. The model is saved and loaded in between."""
    for number in range(n_days):
        model = pickle.loads(pickle.dumps(model.partial_fit(day(number, [4, 4]), grow=True)))
    return model


def test_a_theme_that_trickles_in_is_found_with_its_earlier_documents(model):
    model = trickled(model)
    assert model.n_clusters_ == 5
    assert_array_equal(model.predict(draw([4] * 50, 1)), 4)
    assert np.mean(model.predict(EARLY) < 4) == 1
    assert_sound(model, day(9, [4, 4]))
    assert model.tree_.n_node_samples[0] == 400 + 10 * 18
    assert model.tree_.n_node_samples[model.tree_.leaves[4]] == pytest.approx(20, abs=5)
    assert model.weights_[4] == pytest.approx(20 / 580, rel=0.25)
    assert (model.components_[:4] @ (OWN[4] > 0)).max() < 0.02


@pytest.mark.parametrize("round_trip", ROUND_TRIPS.values(), ids=ROUND_TRIPS)
def test_the_evidence_is_saved(model, round_trip):
    model = trickled(model, 2)
    before, after = model._model.recent, round_trip(model)._model.recent
    assert before.usage.sizes.sum() > 0
    assert_array_equal(after.usage.counts.toarray(), before.usage.counts.toarray())


def test_a_trickle_needs_the_memory(model, monkeypatch):
    monkeypatch.setattr(themes, "MAX_RECENT", 1e-9)
    assert trickled(model).n_clusters_ == 4


def test_quiet_batches_open_nothing_and_the_memory_is_bounded(model):
    for number in range(12):
        assert model.partial_fit(draw(KNOWN * 15, 1 + number), grow=True).n_clusters_ == 4
    recent = model._model.recent
    assert_allclose(recent.usage.sizes, (400 + 12 * 60) / 2)


def test_evidence_outlasts_edits_new_words_and_plain_updates(model):
    model = trickled(model, 2).merge([0, 1]).partial_fit(day(9))
    assert model.n_clusters_ == 3
    model = model.split(0, EARLY, n_clusters=2)
    model.partial_fit(np.pad(day(8, [4] * 5), [(0, 0), (0, 1)], constant_values=1), grow=True)
    (new,) = model.new_clusters_
    assert model.tree_.n_node_samples[model.tree_.leaves[new]] > 6


def kindred(share):
    """Themes 4 and 5 draw this share of their words from a list that they have in common."""
    topics = TOPICS.copy()
    topics[4:6] = 0.6 * COMMON + share * KIN + (0.4 - share) * np.array(OWN[4:6])
    return topics


@pytest.mark.parametrize(("size", "n_clusters"), [(25, 1), (150, 2)])
def test_kindred_themes_share_a_cluster_only_if_they_are_small(model, size, n_clusters):
    model.partial_fit(draw(KNOWN * 50 + [4, 5] * size, 1, kindred(0.16)), grow=True)
    assert len(model.new_clusters_) == n_clusters
    assert len(centers_of(model).statistics.sizes) == 6


def test_a_later_piece_of_a_theme_joins_its_young_cluster(model):
    topics = kindred(0.14)
    for piece in (4, 5):
        model.partial_fit(draw(KNOWN * 50 + [piece] * 25, piece, topics), grow=True)
    assert len(centers_of(model).statistics.sizes) == 6
    assert not len(model.new_clusters_)
    assert_array_equal(model.predict(draw([4, 5] * 10, 1, topics)), 4)


def test_pinned_documents_stay_and_are_no_evidence(model):
    strays = draw([4] * 40, 1)
    batch, clusters = np.vstack([strays, day(0)]), np.arange(40) % 4
    assert len(copy.deepcopy(model).partial_fit(batch, grow=True).new_clusters_) == 1
    model = model.move(strays, clusters)
    model.partial_fit(batch, grow=True)
    assert model.n_clusters_ == 4
    assert_array_equal(model.labels_[:40], clusters)
    assert_allclose(model._model.recent.usage.sizes, 16)


def test_a_pinned_document_is_added_to_the_center_of_its_pin(model):
    rows = np.flatnonzero(model.labels_ == 0)[:2]
    model = model.move(EARLY[rows], 1)
    before = centers_of(model).statistics.sizes
    after = centers_of(model.partial_fit(EARLY[rows])).statistics.sizes
    assert_allclose(after - before, [0, 2, 0, 0])


def test_moved_documents_are_withdrawn_from_the_evidence(model):
    batch = day(0, [4] * 4)
    model.partial_fit(batch, grow=True)
    before, after = (
        each._model.recent.usage.counts.sum() for each in (model, model.move(batch[-4:], 0))
    )
    assert before - after == pytest.approx(np.count_nonzero(batch[-4:]))


@pytest.mark.parametrize("file", ["format-1-text", "format-2-text"])
def test_saved_models_gather_evidence_and_grow(file):
    old = load(file)["tree"][0]
    n_clusters, n_words, rng = old.n_clusters_, old.n_features_in_, np.random.default_rng(0)
    for _ in range(6):
        batch = np.hstack([np.zeros((4, n_words)), rng.poisson(0.5, (4, 30))])
        old = pickle.loads(pickle.dumps(old.partial_fit(batch, grow=True)))
    assert old.n_clusters_ == n_clusters + 1
    assert_array_equal(old.labels_, n_clusters)
