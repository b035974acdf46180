import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

from sklearn_hmom import (
    SIDIWO,
    HierarchicalMoMClustering,
    export_html,
    export_text,
    top_words,
    typical_documents,
)
from sklearn_hmom.datasets import make_lda, make_nested_topics


def test_distinctive_words_tell_a_node_from_its_sibling(news, words):
    leaves = [["puck", "ice"], ["bat", "pitch"], ["orbit", "moon"]]
    assert top_words(news, 2, feature_names=words) == leaves
    assert top_words(news, 1, nodes=[4, 1, 4], feature_names=words) == [["bat"], ["team"], ["bat"]]


def test_frequency_ranks_by_count(news, words):
    ranked = top_words(news, 3, nodes=[3, 0], by="frequency", feature_names=words)
    assert ranked == [["the", "team", "puck"], ["the", "team", "orbit"]]


def test_the_root_has_the_words_that_tell_its_clusters_apart(plant):
    counts = [[900, 60, 80, 0], [900, 60, 0, 70]]
    model = plant([0], counts, [200, 200], usage=np.minimum(counts, 200))
    names = ["the", "today", "goal", "moon"]
    assert top_words(model, 2, nodes=[0], feature_names=names) == [["goal", "moon"]]


def first_word(plant, counts, usage, **options):
    """Of two words that are rarer outside cluster 0, the better one. A third fills the texts."""
    counts, usage = (np.column_stack([table, [5000, 5000]]) for table in (counts, usage))
    return top_words(plant([0], counts, [1000, 1000], usage=usage.clip(max=1000), **options), 1)[0]


def test_a_word_that_other_documents_use_too_ranks_lower(plant):
    counts = [[900, 120], [300, 10]]
    assert first_word(plant, counts, counts) == ["x1"]


def test_a_word_that_is_repeated_in_a_document_counts_for_less(plant):
    assert first_word(plant, [[300, 200], [0, 0]], [[60, 200], [0, 0]]) == ["x1"]


def test_thousands_of_repeats_count_no_more_than_dozens(plant):
    assert first_word(plant, [[10**6, 400], [0, 0]], [[40, 400], [0, 0]]) == ["x1"]


def test_a_word_in_few_of_the_nodes_documents_ranks_lower(plant):
    assert first_word(plant, [[900, 50], [0, 0]], [[20, 50], [0, 0]]) == ["x1"]


def test_a_word_without_weight_ranks_last(plant):
    counts, weights = [[900, 60], [0, 0]], np.array([0.0, 1, 1])
    assert first_word(plant, counts, counts) == ["x0"]
    assert first_word(plant, counts, counts, word_weights=weights) == ["x1"]


@pytest.mark.parametrize(
    ("counts", "shown"),
    [
        ({"new": 99, "york": 95, "new york": 90, "rent": 50}, ["new york", "rent"]),
        ({"card": 99, "my card": 30, "cards": 20, "cash": 9}, ["card", "cash"]),
        ({"gun": 99, "guns": 90, "win": 50, "windows": 40}, ["gun", "win", "windows"]),
        ({"ride": 99, "riding": 90, "ridge": 50, "bike": 40}, ["ride", "ridge", "bike"]),
        ({"verify": 99, "verification": 90, "verified": 80}, ["verify"]),
        ({"filmleri": 99, "film": 90, "maç": 80, "maçta": 70}, ["filmleri", "maç"]),
        ({"transfer": 99, "transaction": 90}, ["transfer", "transaction"]),
        ({"card fee": 99, "card fees": 90, "mp3": 80, "mp31": 70}, ["card fee", "mp3", "mp31"]),
        ({"new york": 99, "york city": 60, "rent": 20}, ["new york", "rent"]),
        ({"退": 99, "款": 99, "退款": 60, "打电": 30, "电话": 40}, ["退款", "电话"]),
        ({"赛": 99, "比赛": 30, "球": 20}, ["比赛", "球"]),
        ({"00": 99, "sale": 40}, ["sale", "00"]),
        ({"カー": 99, "ード": 99, "カード": 99, "銀行": 9}, ["カード", "銀行"]),
        ({"a__new york": 99, "a__york": 99, "b__york": 50}, ["a__new york", "b__york"]),
    ],
)
def test_no_ngram_repeats_another_and_fragments_give_way(plant, counts, shown):
    table = [[*counts.values(), 0], [0] * len(counts) + [500]]
    model = plant([0], table, [100, 100], usage=np.minimum(table, 100))
    assert top_words(model, 5, feature_names=[*counts, "a__other"])[0] == shown


def test_a_phrase_that_ends_in_a_function_word_gives_way(plant):
    names, counts = ["the", "atm", "the atm", "moon"], [[99, 99, 90, 0], [99, 0, 0, 99]]
    for weights, shown in ([1, 1, 1, 1], "the atm"), ([0.02, 1, 1, 1], "atm"):
        model = plant([0], counts, [100, 100], usage=counts, word_weights=np.array(weights, float))
        assert top_words(model, 1, feature_names=names)[0] == [shown]


def test_character_ngrams_of_any_script_do_not_repeat():
    texts = ["abc", "abc abc", "xyz", "xyz xyz"]
    vectorizer = CountVectorizer(analyzer="char_wb", ngram_range=(1, 5))
    pipe = make_pipeline(vectorizer, HierarchicalMoMClustering(2)).fit(texts * 5)
    assert sorted(top_words(pipe, 3)) == [[" abc "], [" xyz "]]


def test_a_common_telling_word_beats_a_rare_exclusive_one(plant):
    model = plant([0], [[500, 1, 300], [500, 0, 30]], [5, 5])
    assert top_words(model, 1, feature_names=["the", "typo", "goal"])[0] == ["goal"]


def test_ranks_agree_with_a_dense_oracle(plant):
    rng = np.random.default_rng(0)
    usage, weights = rng.integers(1, 50, (4, 30)), rng.uniform(0.5, 1, 30)
    counts = usage * rng.uniform(1, 5, usage.shape)
    model = plant([0, 1, 2], counts, [100] * 4, usage=usage, word_weights=weights)
    members = np.vstack([[1, 1, 1, 1], [1, 1, 0, 0], [0, 0, 1, 1], np.eye(4)])
    p, users = normalize(np.sqrt((members @ counts) * (members @ usage)), "l1"), members @ usage
    for node, sibling in {1: 2, 2: 1, 3: 4, 4: 3, 5: 6, 6: 5}.items():
        size = 100 * members[node].sum()
        rarity = 0.5 - np.log((users[0] - users[node] + 1) / (400 - size + 1))
        reach = np.minimum(users[node] / size / 0.04, 1)
        telling = p[node] * np.log(2 * p[node] / (p[sibling] + p[0]))
        order = np.argsort(-telling * weights * (rarity * reach) ** 2)
        assert top_words(model, 7, nodes=[node]) == [[f"x{word}" for word in order[:7]]]


def test_a_node_lists_only_words_that_it_uses_and_ties_go_by_column(plant):
    model = plant([0], [[4, 4, 4, 0], [0, 0, 0, 9]], [1, 1])
    assert top_words(model, 10) == [["x0", "x1", "x2"], ["x3"]]
    assert top_words(model, 2) == [["x0", "x1"], ["x3"]]
    assert top_words(model, nodes=[]) == []


def test_a_cut_has_the_words_of_the_nodes_it_keeps():
    model = HierarchicalMoMClustering(8).fit(make_nested_topics(random_state=0).data)
    cut = model.cut(3)
    assert len({tuple(row) for row in top_words(cut)}) == 3
    assert top_words(cut) == top_words(model, nodes=cut.tree_.leaves)


@pytest.mark.parametrize("options", [{}, {"refine": False}, {"alpha0": 0.5}])
def test_flat_topics_are_told_from_all_the_others(options):
    topics = np.array([[8, 5, 0, 0], [8, 0, 5, 0], [8, 0, 0, 5]]) / 13
    rng = np.random.default_rng(0)
    model = SIDIWO(3, **options).fit(rng.multinomial(60, np.repeat(topics, [90, 60, 40], axis=0)))
    expected = [[f"x{1 + topic[1:].argmax()}"] for topic in model.components_]
    assert sorted(expected) == [["x1"], ["x2"], ["x3"]]
    assert top_words(model, 1) == expected
    assert top_words(model, 1, nodes=[2, 0]) == [expected[2], expected[0]]


def test_a_tree_of_mixed_topics_shows_their_words():
    corpus = make_lda(600, n_words=60, n_topics=3, topic_concentration=0.05, random_state=0)
    model = HierarchicalMoMClustering(3, alpha0=1.0).fit(corpus.data)
    columns = [int(words[0][1:]) for words in top_words(model, 1)]
    assert sorted(corpus.components[:, columns].argmax(axis=0)) == [0, 1, 2]
    assert model.components_[:, columns].argmax(axis=0).tolist() == [0, 1, 2]
    rows = np.ravel(typical_documents(model, corpus.data, 1))
    assert model.labels_[rows].tolist() == [0, 1, 2]
    assert corpus.theta[rows].max(axis=1).min() > 0.9


def test_100_leaves_over_a_million_columns_need_no_dense_table(plant):
    counts = sparse.kron(sparse.eye_array(100), [[30, 20, 10]], format="csr")
    model = plant(range(99), counts, [2] * 100, columns=np.arange(300) * 699, n_features=2**20)
    X = sparse.csr_array(([3.0], ([0], [699 * 3])), shape=(1, 2**20))
    tracemalloc.start()
    try:
        found, text = top_words(model, 2), export_text(model)
        page = export_html(model, X, documents=["the only document"])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert found[99] == [f"x{297 * 699}", f"x{298 * 699}"]
    assert len(text.splitlines()) == 199
    assert "the only document" in page
    assert peak < 100e6  # components_ would take 840 MB


@pytest.mark.parametrize("nodes", [[5], [-1], [1.0], [True], "1", 1, [[1]]])
def test_bad_nodes_are_refused(news, nodes):
    with pytest.raises(ValueError, match="Pass a list of node numbers from 0 to 4"):
        top_words(news, nodes=nodes)


def test_bad_options_are_refused(news):
    with pytest.raises(ValueError, match="n=0 is not valid"):
        top_words(news, 0)
    with pytest.raises(ValueError, match="Pass one of 'distinctive', 'frequency'"):
        top_words(news, by="lift")
