"""TopicTree keeps its parts in step. The parts have tests of their own."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from saving import ROUND_TRIPS
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone, is_clusterer
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from sklearn_hmom import HierarchicalMoMClustering, TextVectorizer, TopicTree, export_text
from sklearn_hmom._coding.reader import Reader
from sklearn_hmom._data.parts import pair

THEMES = {
    "refund": "money back returned merchant credit purchase",
    "delivery": "parcel courier late tracking address arrived",
    "password": "login reset locked code forgot account",
    "invoice": "billing tax receipt total monthly plan",
    "battery": "charging drains overnight power cable percent",
}
SUBJECTS = list(THEMES)


def write(n, subjects, seed=0):
    rng, topics = np.random.default_rng(seed), np.resize(subjects, n)
    filler = ["please", "help", "the", "my", "is", "today", "why", "thanks"]
    words = ([t, *rng.choice(THEMES[t].split(), 3), *rng.choice(filler, 3)] for t in topics)
    return [" ".join(rng.permutation(each)) for each in words], topics


TEXTS, TOPICS = write(240, SUBJECTS[:4])
LATER, LATER_TOPICS = write(150, SUBJECTS, seed=1)
TREE = TopicTree(other=None).fit(TEXTS)  # the tests of Other are in tests/coding


class Encoder:
    """Knows the words of each subject, and "reimbursement", which no text has."""

    def __init__(self):
        self.n_texts = 0

    def encode(self, texts):
        self.n_texts += len(texts)
        known = [
            {s, *THEMES[s].split()} | ({"reimbursement"} if s == "refund" else set())
            for s in THEMES
        ]
        counts = [
            [len(words & set(text.split())) for words in known] + [len(text) % 7 / 9]
            for text in texts
        ]
        return np.array(counts)


def name_of(tree, text):
    return tree.cluster_names_[tree.predict([text])[0]]


def assert_named(tree):
    names = tree.cluster_names_
    assert all([*names, *tree.cluster_categories_])
    assert len({name.lower() for name in names}) == len(names)


def test_one_call_finds_the_themes_and_names_them():
    assert adjusted_rand_score(TOPICS, TREE.labels_) == 1
    assert_named(TREE)
    assert all(subject in name_of(TREE, subject) for subject in SUBJECTS[:4])
    parts = make_pipeline(TextVectorizer(), HierarchicalMoMClustering("auto")).fit(TEXTS)
    assert adjusted_rand_score(TREE.labels_, parts[1].labels_) == 1
    assert_allclose(np.sort(TREE.transform(LATER)), np.sort(parts.transform(LATER)))
    assert TREE.score(LATER) == pytest.approx(parts.score(LATER))
    assert TREE.outlier_scores(["battery drains", TEXTS[0]]).argmax() == 0
    assert TREE.decision_path(TEXTS[:2]).shape == (2, 7)
    assert TREE.landmarks_ is None


@pytest.mark.parametrize(
    "form",
    [
        iter,
        tuple,
        np.array,
        pd.Series,
        pl.Series,
        pa.array,
        pd.DataFrame,
        lambda t: pa.table({"a": t}),
        lambda t: pl.DataFrame({"a": t}),
    ],
)
def test_any_column_of_texts_gives_the_same_tree(form):
    tree = clone(TREE).fit(form(TEXTS))
    assert_array_equal(tree.cluster_names_, TREE.cluster_names_)
    assert_array_equal(tree.predict(form(TEXTS)), TREE.labels_)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("one text", "Put it in a list"),
        (pd.DataFrame({"subject": TEXTS, "body": TEXTS}), "join two texts"),
        (sparse.eye(9, format="csr"), "pass counts to HierarchicalMoMClustering"),
        (np.ones((9, 4)), "pass counts to HierarchicalMoMClustering"),
        (pd.Series(range(9)), "X holds numbers"),
        ([], "empty vocabulary"),
    ],
)
def test_what_is_not_texts_is_refused_and_changes_nothing(X, message):
    tree = TREE.rename({})
    with pytest.raises(ValueError, match=message):
        tree.fit(X)
    assert_array_equal(tree.predict(TEXTS), TREE.labels_)


def test_it_shows_its_themes():
    tree = TREE.rename({0: "<b>mine</b>"})
    tree = tree.group({"Pair": [0, 1], "Second": [2], "Third": [3]}).rename(
        {1: "b", 2: "c", 3: "Third"}
    )
    assert repr(tree).splitlines() == [
        "TopicTree(other=None) with 4 themes in 3 categories",
        "cluster      size  name",
        "              120  Pair",
        "      0        60    <b>mine</b>",
        "      1        60    b",
        "               60  Second",
        "      2        60    c",
        "      3        60  Third",
    ]
    assert "&lt;b&gt;mine" in tree._repr_mimebundle_()["text/html"]
    assert repr(TopicTree(3)) == "TopicTree(n_clusters=3)"
    assert "\n" not in repr(make_pipeline(tree))


def test_a_merge_renews_only_generated_names_of_what_changed():
    first, *middle, last = TREE.cluster_names_
    merged = TREE.merge([first, last])
    assert merged.cluster_names_[0] not in (first, last)
    assert merged.cluster_names_[1:].tolist() == middle
    assert TREE.rename({last: "Mine"}).merge([first, "Mine"]).cluster_names_[0] == "Mine"
    assert clone(merged).n_clusters == "auto"
    assert_named(merged)


def test_a_cut_keeps_the_names_of_the_categories():
    categories = set(TREE.cluster_categories_)
    assert set(TREE.cut(len(categories)).cluster_names_) == categories


def test_a_split_names_its_parts_and_keeps_the_users_name():
    two = TREE.cut(3)
    large = int(np.bincount(two.labels_).argmax())
    parts = two.split(two.cluster_names_[large], TEXTS)
    assert sorted(parts.cluster_names_) == sorted(TREE.cluster_names_)
    assert two.rename({large: "Mine"}).split("Mine", TEXTS, "auto").cluster_names_[large] == "Mine"
    assert_named(parts)


def test_a_drop_keeps_the_other_names():
    dropped = TREE.drop(TREE.cluster_names_[1], iter(TEXTS))
    assert_array_equal(dropped.cluster_names_, np.delete(TREE.cluster_names_, 1))
    assert_named(dropped)


def test_a_name_that_the_user_takes_is_generated_anew_elsewhere():
    tree = TREE.rename({0: TREE.cluster_names_[1]})
    assert tree.cluster_names_[0] == TREE.cluster_names_[1] != tree.cluster_names_[1]
    assert_named(tree)
    assert_named(tree.rename({0: None}))
    with pytest.raises(ValueError, match="The closest names are 'refund"):
        TREE.rename({"refnd": "x"})


def test_a_move_learns_the_words_and_opens_a_cluster():
    moved = TREE.move(np.array(LATER)[LATER_TOPICS == "battery"][:8], "Power")
    assert moved.cluster_names_.tolist() == [*TREE.cluster_names_, "Power"]
    assert name_of(moved, "the battery drains") == "Power"
    assert "battery" not in TREE.vectorizer_.vocabulary_
    assert_named(moved)


def test_an_update_names_new_themes_and_leaves_copies_alone():
    tree = TREE.rename({0: "Mine"})
    before = tree.cluster_names_.tolist()
    tree.partial_fit(iter(LATER), grow=True)
    assert tree.cluster_names_[:4].tolist() == before
    assert "battery" in tree.cluster_names_[tree.new_clusters_].item()
    assert (TREE.n_clusters_, len(TREE.labels_)) == (4, 240)
    assert "battery" not in TREE.vectorizer_.vocabulary_
    assert len(tree.partial_fit([]).labels_) == 0
    assert_named(tree)


def test_an_interrupted_update_changes_no_part(monkeypatch):
    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    tree = TREE.rename({})
    before = pickle.dumps(tree)
    monkeypatch.setattr("sklearn_hmom._coding.counting.NameWriter", interrupt)
    with pytest.raises(KeyboardInterrupt):
        tree.partial_fit(LATER, grow=True)
    assert pickle.dumps(tree) == before


def test_keywords_seed_themes_beside_examples():
    keywords = {"Money": ["money back"], "Post": ["courier", "parcel"]}
    y = np.where(np.arange(240) == 2, "Access", "")
    tree = TopicTree(4, keywords=keywords, guided=True).fit(TEXTS, y)
    assert len(tree.labels_) == tree.tree_.n_node_samples[0] == 240
    assert [name_of(tree, subject) for subject in SUBJECTS[:3]] == ["Money", "Post", "Access"]


def test_keywords_stand_for_the_documents_that_match_them():
    """A word that long documents mention has too little weight to steer them by itself."""
    rng = np.random.default_rng(0)
    long = [" ".join(rng.choice([f"w{t}x{i}" for i in range(40)], 60)) for t in np.arange(300) % 6]
    long = [f"{text} clue{row % 6}" if row < 90 else text for row, text in enumerate(long)]
    tree = TopicTree(5, keywords={"pair": ["clue1", "clue4"]}).fit(long)
    assert_array_equal(tree.cluster_names_[tree.labels_] == "pair", np.arange(300) % 3 == 1)


def test_keywords_that_match_nothing_warn():
    with pytest.warns(UserWarning, match=r"keywords \['money bakc'\] match no document"):
        TopicTree(4, keywords={"Money": ["refund", "money bakc"]}).fit(TEXTS)
    with pytest.raises(ValueError, match="Pass a list"):
        TopicTree(keywords={"Money": "refund, credit"}).fit(TEXTS)
    with pytest.raises(ValueError, match="2 themes are given"):
        TopicTree(1, keywords={"a": ["refund"], "b": ["login"]}).fit(TEXTS)


def test_with_an_encoder_keywords_reach_their_synonyms():
    tree = TopicTree(4, other=None, encoder=Encoder(), keywords={"Money": ["reimbursement"]}).fit(
        TEXTS
    )
    assert_array_equal(tree.cluster_names_[tree.labels_] == "Money", TOPICS == "refund")


def test_vectors_in_a_table_stand_in_for_the_encoder():
    encoder = Encoder()
    table = pd.DataFrame({"vector": list(Encoder().encode(TEXTS)), "text": TEXTS})
    tree = TopicTree(4, encoder=encoder).fit(table)
    assert encoder.n_texts == 0
    assert_array_equal(tree.predict(TEXTS), tree.labels_)
    assert clone(tree).encoder is tree.merge([0, 1]).landmarks_.encoder is encoder
    assert "landmark" not in export_text(tree)
    with pytest.raises(ValueError, match="X has no column of vectors"):
        TopicTree(4).fit(table).predict(TEXTS)


def test_columns_stay_in_place_as_words_and_landmarks_are_learned():
    tree = TopicTree(4, other=None, encoder=Encoder()).fit(TEXTS).move(TEXTS[:1], 3)
    assert_array_equal(tree.labels_, [3])
    before = tree.predict(TEXTS)
    tree.partial_fit(LATER, grow=True)
    assert_array_equal(tree.predict(TEXTS), before)
    assert_array_equal(tree.predict(["battery drains overnight"]), tree.new_clusters_)


@pytest.mark.parametrize(
    "vectorizer", [CountVectorizer(), TfidfVectorizer(), HashingVectorizer(alternate_sign=False)]
)
def test_other_vectorizers_serve(vectorizer):
    tree = TopicTree(4, vectorizer=vectorizer).fit(TEXTS).partial_fit(TEXTS)
    assert adjusted_rand_score(TOPICS, tree.labels_) == 1
    assert "refund" in name_of(tree, "refund")
    assert not hasattr(vectorizer, "vocabulary_")


@pytest.mark.parametrize("encoder", [None, Encoder()])
def test_a_dask_series_gives_the_same_tree_and_lazy_answers(encoder):
    lazy, later = (dd.from_pandas(pd.Series(texts), npartitions=3) for texts in (TEXTS, LATER))
    tree, expected = (TopicTree(4, encoder=encoder).fit(X) for X in (lazy, TEXTS))
    assert repr(tree) == repr(expected)
    assert_array_equal(tree.predict(lazy).compute(), expected.labels_)
    assert_array_equal(tree.partial_fit(later).labels_, expected.partial_fit(LATER).labels_)


def test_pandas_output_has_the_index_and_the_names():
    given = pd.Series(TEXTS, index=np.arange(240)[::-1] * 2)
    with config_context(transform_output="pandas"):
        frames = TREE.transform(given), clone(TREE).fit_transform(given)
    for frame in frames:
        assert frame.index.equals(given.index)
        assert frame.columns.tolist() == TREE.cluster_names_.tolist()


def test_pipelines_and_grid_search():
    assert is_clusterer(TREE)
    assert (
        make_pipeline(TopicTree(4), LogisticRegression()).fit(TEXTS, TOPICS).score(TEXTS, TOPICS)
        == 1
    )
    grid = {"n_clusters": [2, 4], "vectorizer__min_df": [1, 2]}
    search = GridSearchCV(TopicTree(vectorizer=TextVectorizer()), grid, cv=2).fit(TEXTS)
    assert search.best_estimator_.n_clusters == 4


@pytest.mark.parametrize("way", ["pickle", "joblib", "deepcopy"])
def test_saving_keeps_which_names_are_the_users(way):
    tree = ROUND_TRIPS[way](TREE.rename({3: "Mine"}))
    assert_array_equal(tree.predict(TEXTS), TREE.labels_)
    assert tree.merge([0, 3]).cluster_names_[0] == "Mine"


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_valid_tag_types",
        "check_mixin_order",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_get_feature_names_out_error",
    ],
)
def test_the_common_checks_that_need_no_numbers(check):
    getattr(estimator_checks, check)("TopicTree", TopicTree())


def test_an_unfitted_tree_says_so():
    for call in (
        (lambda t: t.cluster_names_),
        (lambda t: t.predict(TEXTS)),
        (lambda t: t.merge([0, 1])),
        export_text,
    ):
        with pytest.raises(NotFittedError):
            call(TopicTree())


def test_finding_only_one_theme_warns_and_gives_the_remedy():
    with pytest.warns(ConvergenceWarning, match=r"only one theme.*TopicTree\(5\)"):
        assert clone(TREE).fit(TEXTS[:6]).n_clusters_ == 1


def test_a_theme_takes_the_subject_of_each_of_its_keywords():
    tree = TopicTree(keywords={"Money": ["refund money back", "tax"]}).fit(TEXTS)
    is_money = tree.cluster_names_[tree.labels_] == "Money"
    assert_array_equal(is_money, np.isin(TOPICS, ["refund", "invoice"]))


@pytest.mark.parametrize(("most", "size"), [(255, 1), (256, 2), (70_000, 4)])
def test_a_fit_holds_counts_in_the_smallest_type_that_loses_none(most, size):
    parts = pair(["refund " * most + "card", "card refund"])
    counts = Reader.fit(parts, CountVectorizer(), None, by_passage=False)[1].items[0].counts
    assert counts.toarray().tolist() == [[1, most], [1, 1]]
    assert counts.dtype.itemsize == size
