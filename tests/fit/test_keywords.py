"""Themes that are given by keywords."""

import numpy as np
import pytest
from refining import fitted, prose
from scipy import sparse

from sklearn_hmom._data.block import Block
from sklearn_hmom._fit import guidance, keywords, tree
from sklearn_hmom._fit.guidance import Guidance


def given(n_words, *themes):
    """Return guidance in which each theme is a list of one-word keywords."""
    owners = np.repeat(np.arange(len(themes)), list(map(len, themes)))
    rows = sparse.csr_array(np.eye(n_words)[np.concatenate(themes)])
    names = tuple(map(str, range(len(themes))))
    return Guidance(Block(rows, np.ones(len(owners))), owners, owners >= 0, names)


def with_marker(X, is_marked):
    return np.column_stack([X, is_marked]), given(X.shape[1] + 1, [X.shape[1]])


def test_a_theme_claims_the_clusters_that_are_full_of_its_keyword(monkeypatch):
    X, target = prose(900, n_topics=6, length=40)
    # In the longer texts of topic 1 the keyword is a passing mention, so none of them stands in.
    X, steering = with_marker(X, np.select([target == 0, target == 1], [5, 1]))
    monkeypatch.setattr(keywords, "STAND_IN_SHARE", 0)

    def share_kept():
        fit = fitted(X, None, steering)
        return np.mean(fit.themes[fit.labels][target < 2] == 0)

    assert share_kept() > 0.9
    monkeypatch.setattr(guidance, "HINTED_SHARE", 2)
    assert share_kept() < 0.6


def test_a_common_keyword_is_not_left_to_a_twin(monkeypatch):
    X, target = prose(2400, length=10)
    is_marked = (target < 2) & (np.arange(2400) % 3 == 0)  # too few for any cluster to be claimed
    X, steering = with_marker(X, is_marked)

    def share_kept():
        fit = fitted(X, 6, steering)
        return np.mean(fit.themes[fit.labels][is_marked] == 0)

    with_many = share_kept()
    monkeypatch.setattr(keywords, "STAND_IN_SHARE", 0)
    assert with_many > max(share_kept() + 0.15, 0.6)


def test_documents_that_match_the_wrong_theme_are_let_go(monkeypatch):
    X, target = prose(600, n_topics=4)
    rng = np.random.default_rng(0)
    said = np.where(rng.random(600) < 0.6, target, rng.integers(4, size=600))
    X = np.column_stack([X, np.eye(4)[said]])
    steering = given(X.shape[1], *([word] for word in range(X.shape[1] - 4, X.shape[1])))

    def accuracy():
        fit = fitted(X, 4, steering)
        return np.mean(fit.themes[fit.labels] == target)

    let_go = accuracy()
    monkeypatch.setattr(tree, "without_stand_ins", lambda cleaned: cleaned)
    assert let_go > accuracy() + 0.02


def test_a_keyword_pins_nothing():
    X, target = prose(200)
    X, steering = with_marker(X, target == 0)
    assert fitted(X, 4, steering).model.assigner.pins is None


@pytest.mark.parametrize("order", [1, -1])
def test_a_keyword_of_two_themes_speaks_for_neither(order):
    X, target = prose(400)
    X = np.column_stack([X, target == 0, target == 1, 3 * (target < 2)])
    fit = fitted(X, 4, given(623, *[[620, 622], [621, 622]][::order]))
    for theme, topic in enumerate([0, 1][::order]):
        assert np.mean(fit.themes[fit.labels][target == topic] == theme) > 0.9
