import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.stats import binomtest
from sklearn.metrics import precision_recall_fscore_support
from sklearn.pipeline import make_pipeline

from sklearn_hmom import (
    HierarchicalMoMClustering,
    TextVectorizer,
    TopicClassifier,
    TopicTree,
    audit,
    topic_info,
)
from sklearn_hmom._views.estimates import proportion, true_shares

WORDS = {
    "Delivery": ["parcel", "late", "courier", "tracking", "arrived", "box"],
    "Cards": ["card", "declined", "payment", "bank", "charged", "visa"],
    "Login": ["password", "login", "account", "locked", "reset", "email"],
}
NAMES = np.array(list(WORDS), dtype=object)
KEYWORDS = {name: words[:2] for name, words in WORDS.items()}
N = 1200


@pytest.fixture(scope="module")
def docs():
    """Distinct texts in random order. A reader puts a third of those on cards under Delivery."""
    rng = np.random.default_rng(0)
    names = rng.choice(NAMES, N, p=[0.5, 0.3, 0.2])
    drawn = ([*rng.choice(WORDS[name], 8), *WORDS[name]] for name in names)  # none is a stranger
    texts = [f"{' '.join(words)} n{n}." for n, words in enumerate(drawn)]
    right = np.where((names == "Cards") & (rng.random(N) < 1 / 3), "Delivery", names)
    return pd.DataFrame({"text": texts, "name": names, "right": right})


@pytest.fixture(scope="module")
def tree(docs):
    tree = TopicTree(3, keywords=KEYWORDS).fit(docs["text"])
    assert (tree.cluster_names_[tree.labels_] == docs["name"]).all()
    return tree.group({"Orders": ["Delivery", "Cards"], "Access": ["Login"]})


def first(column, n=200):
    return [*column[:n], *[""] * (len(column) - n)]


def by_name(result):
    return result.table.set_index("name")


def test_figures_are_those_of_the_sample(tree, docs):
    result, sample = audit(tree, docs["text"], first(docs["right"])), docs[:200]
    n_right = int((sample["name"] == sample["right"]).sum())
    assert (result.accuracy, result.n_reviewed, result.n_left_out) == (n_right / 200, 200, 0)
    assert result.interval == pytest.approx(binomtest(n_right, 200).proportion_ci(method="wilson"))
    expected = precision_recall_fscore_support(sample["right"], sample["name"], labels=NAMES)
    table = by_name(result)
    for column, position in {"precision": 0, "recall": 1, "reviewed": 3}.items():
        assert table.loc[NAMES, column].tolist() == pytest.approx(expected[position])
    assert table["share"].tolist() == pytest.approx(topic_info(tree, docs["text"])["share"])
    assert table.loc["Other", ["precision", "recall"]].isna().all()
    assert table["estimate"].sum() == pytest.approx(1)


def test_true_shares_correct_the_coded_ones(tree, docs):
    table = by_name(audit(tree, docs["text"], first(docs["right"]))).loc[NAMES]
    truth = docs["right"].value_counts(normalize=True)[NAMES]
    assert truth.between(table["low"], table["high"]).all()
    assert table.loc["Cards", "high"] < table.loc["Cards", "share"]
    # The model makes no mistake on Login, so the unread rows pin its share down.
    own = binomtest(table.loc["Login", "reviewed"], 200).proportion_ci(method="wilson")
    assert table.loc["Login", "high"] - table.loc["Login", "low"] < np.ptp(own) / 3


@pytest.mark.parametrize(("n", "spread"), [(15, 0), (200, 0), (200, 1)])
def test_intervals_cover_the_truth(n, spread):
    rng, shares = np.random.default_rng(0), np.array([40, 25, 15, 10, 6, 3, 1]) / 100
    true, weights = rng.choice(7, 4000, p=shares), rng.lognormal(0, spread, 4000)
    is_right = rng.random(4000) < np.where(weights > 2, 0.5, 0.8)
    coded = np.where(is_right, true, rng.choice(7, 4000))
    given, found = (sparse.csr_array(np.eye(7, dtype=int)[each]) for each in (coded, true))
    truth, accuracy = weights @ found / weights.sum(), np.average(coded == true, weights=weights)
    inside = []
    for rows in (rng.choice(4000, n, replace=False) for _ in range(150)):
        _, low, high = true_shares(given, weights, rows, found[rows], weights[rows])
        _, least, most = proportion(coded[rows] == true[rows], weights[rows])
        inside.append([np.mean((low <= truth) & (truth <= high)), least <= accuracy <= most])
    assert (np.mean(inside, axis=0) > 0.92).all()


def test_a_sample_passed_alone_is_not_taken_for_a_census(tree, docs):
    table = by_name(audit(tree, docs["text"][:200], docs["right"][:200])).loc[NAMES]
    own = [np.ptp(binomtest(n, 200).proportion_ci(method="wilson")) for n in table["reviewed"]]
    assert (table["high"] - table["low"]).tolist() == pytest.approx(own, rel=0.1)
    assert table["estimate"].tolist() == pytest.approx(table["reviewed"] / 200)


def test_one_row_says_next_to_nothing(tree, docs):
    result = audit(tree, docs["text"], first(docs["name"], 1))
    assert result.interval == pytest.approx((0.2065, 1), abs=1e-4)
    assert (result.table["high"] - result.table["low"]).min() > 0.5
    assert "sample is small" in str(result)


@pytest.mark.parametrize("teach", ["refit", "move"])
def test_rows_that_taught_the_tree_are_left_out(tree, docs, teach):
    taught = getattr(tree, teach)(docs["text"], first(docs["right"], 50))
    with pytest.warns(UserWarning, match="Left out: 50 reviewed documents that the model had"):
        result = audit(taught, docs["text"].str.upper(), first(docs["right"]))
    names = taught.cluster_names_[taught.predict(docs["text"])]
    assert result.accuracy == pytest.approx((names == docs["right"])[50:200].mean())
    assert (result.n_reviewed, result.n_left_out) == (150, 50)
    assert "Left out: 50" in str(result)
    assert result.table["share"].tolist() == pytest.approx(topic_info(taught, docs.text)["share"])
    with pytest.raises(ValueError, match="model from before that review"):
        audit(taught, docs["text"], first(docs["right"], 50))


def test_taught_rows_count_as_known_in_the_true_shares(tree, docs):
    is_login = docs["name"] == "Login"
    taught = tree.move(docs["text"][is_login], "Login")
    y = docs["right"].where(~is_login & (docs.index < 300))
    row = by_name(audit(taught, docs["text"], y)).loc["Login"]
    assert [row["low"], row["estimate"]] == pytest.approx([is_login.mean()] * 2)


def test_blank_documents_and_fillers_do_not_count(tree, docs):
    texts, y = [None, " - ", *docs["text"][2:]], ["Other", "Cards", "-", "#N/A", *docs["name"][4:]]
    result = audit(tree, texts, first(y))
    assert (result.accuracy, result.n_reviewed, result.n_left_out) == (1, 196, 2)
    assert "2 reviewed documents without words" in str(result)


def test_names_are_read_as_refit_reads_them(tree, docs):
    edited = tree.rename({"Login": "Sign-in; reset"}).merge(["Cards", "Delivery"], name="Shop")
    typed = docs["right"].replace({"Cards": " cards ", "Delivery": "'Shop'"})
    assert audit(edited, docs["text"], first(typed)).accuracy == 1
    assert (
        audit(edited, docs["text"], first(typed.replace("Login", "Sign-in; reset"))).accuracy == 1
    )
    for cell, message in {
        "Delivry": "nearly",
        "ok": "no theme",
        "Cards; Login": "one theme",
    }.items():
        with pytest.raises(ValueError, match=message):
            audit(tree, docs["text"], first([cell, *docs["right"][1:]]))


def test_a_theme_that_the_model_lacks_gets_a_row(tree, docs):
    result = audit(tree, docs["text"], first(["Prices"] * 20 + [*docs["name"][20:]]))
    row = by_name(result).loc["Prices"]
    assert row[["reviewed", "share", "recall"]].tolist() == [20, 0, 0]
    assert row["low"] < 0.1 < row["high"]
    assert result.accuracy == 0.9
    assert "lacks 'Prices'" in str(result)


def test_categories(tree, docs):
    categories = docs["right"].map({"Delivery": "Orders", "Cards": "Cards", "Login": "access"})
    for y in docs["right"], categories:
        result = audit(tree, docs["text"], first(y), level="category")
        assert result.accuracy == 1
        assert by_name(result).loc["Access", "share"] == (docs["name"] == "Login").mean()


def test_weights(tree, docs):
    weights, y = np.where(docs["name"] == "Cards", 3.0, 1) * (docs.index != 0), first(docs["right"])
    result = audit(tree, docs["text"], y, sample_weight=weights)
    is_right = (docs["name"] == docs["right"])[:200]
    assert result.accuracy == pytest.approx(np.average(is_right, weights=weights[:200]))
    assert result.n_reviewed == 199
    larger = audit(tree, docs["text"], y, sample_weight=1000 * weights)
    pd.testing.assert_frame_equal(larger.table, result.table)


def test_as_many_rows_from_each_theme_are_weighed_by_its_size(tree, docs):
    is_read = docs.groupby("name").cumcount() < 100
    result = audit(tree, docs["text"], docs["right"].where(is_read))
    by_theme = (docs["name"] == docs["right"])[is_read].groupby(docs["name"]).mean()
    assert result.accuracy == pytest.approx(by_theme @ docs["name"].value_counts(normalize=True))


def test_a_sample_that_is_not_random_is_refused(tree, docs):
    with pytest.raises(ValueError, match="no random sample"):
        audit(tree, docs["text"], docs["right"].where(docs["name"] == "Cards"))
    texts = docs["text"].where(docs.index % 5 > 0, docs["text"].str.split().str[0])
    sureness = tree.transform(texts).max(axis=1)
    with pytest.raises(ValueError, match="least sure"):
        audit(tree, texts, docs["right"].where(sureness <= np.quantile(sureness, 0.2)))
    with pytest.raises(ValueError, match="no theme for any row"):
        audit(tree, docs["text"], [None] * N)


def test_corrections_alone_are_pointed_out(tree, docs):
    y = first(docs["right"].where(docs["right"] != docs["name"]), 60)
    with pytest.warns(UserWarning, match="right ones left blank"):
        assert audit(tree, docs["text"], y).accuracy == 0


def test_passages_take_lists_and_typed_cells(docs):
    ones, twos = docs[:600], docs[600:].reset_index()
    texts = ones["text"] + " " + twos["text"].str.capitalize()
    tree = TopicTree(3, passages=True, keywords=KEYWORDS).fit(texts)
    lists = [sorted({*pair}) for pair in zip(ones["right"], twos["right"], strict=True)]
    coded = [sorted({*pair}) for pair in zip(ones["name"], twos["name"], strict=True)]
    result = audit(tree, texts, lists[:200] + [[]] * 400)
    assert result.accuracy == np.mean([a == b for a, b in zip(lists, coded, strict=True)][:200])
    assert result.table["estimate"].sum() > 1.4
    typed = audit(tree, texts, first(["; ".join([*some, "Other;"]) for some in lists]))
    pd.testing.assert_frame_equal(typed.table, result.table)
    with pytest.warns(UserWarning, match="Left out: 3 "):
        audit(tree.move(ones["text"][:3], "Login"), texts, lists)


@pytest.mark.parametrize("classes", [NAMES, np.array([-1, 0, 1])])
def test_classifier(docs, classes):
    right, name = (docs[c].map(dict(zip(NAMES, classes, strict=True))) for c in ("right", "name"))
    pipe = make_pipeline(TextVectorizer(), TopicClassifier()).fit(docs["text"][900:], name[900:])
    result = audit(pipe, docs["text"], right.where(docs.index < 200))
    assert result.accuracy == pipe.score(docs["text"][:200], right[:200])
    assert result.table["name"].tolist() == sorted(classes)


def test_the_rows_that_taught_a_classifier_are_left_out(docs):
    y = docs["right"].where(docs.index < 200)
    pipe = make_pipeline(TextVectorizer(), TopicClassifier(unlabeled=""))
    pipe.fit(docs["text"], y.where(docs.index < 50, ""))
    with pytest.warns(UserWarning, match="Left out: 50 reviewed"):
        result = audit(pipe, docs["text"], y)
    assert result.accuracy == pipe.score(docs["text"][50:200], y[50:200])


def test_a_class_that_the_classifier_lacks_is_unknown(docs):
    known = docs[docs["name"] != "Login"][-200:]
    pipe = make_pipeline(TextVectorizer(), TopicClassifier(unknown="other", unlabeled="?"))
    pipe.fit(known["text"], known["name"])
    result = audit(pipe, docs["text"], docs["name"].where(docs.index < 200, "?"))
    assert result.accuracy == pipe.score(docs["text"][:200], docs["name"][:200])
    assert by_name(result).loc["other", "reviewed"] == (docs["name"][:200] == "Login").sum()


def test_classifier_of_several_labels_takes_its_indicator(docs):
    coded, right = (pd.get_dummies(docs[c])[["Cards", "Delivery"]] * 1 for c in ("name", "right"))
    pipe = make_pipeline(TextVectorizer(), TopicClassifier(unlabeled=-1))
    pipe.fit(docs["text"][900:], coded[900:])
    right.iloc[200:] = -1
    result = audit(pipe, docs["text"], right[["Delivery", "Cards"]])
    assert (result.accuracy, result.n_reviewed) == (pipe.score(docs["text"], right), 200)


def test_clusterer_takes_numbers_and_knows_its_pins(docs):
    X = TextVectorizer().fit_transform(docs["text"])
    model = HierarchicalMoMClustering(3).fit(X)
    model = model.move(X[:1], (model.labels_[0] + 1) % 3)
    with pytest.warns(UserWarning, match="Left out: 1 reviewed document that"):
        result = audit(model, X, np.where(np.arange(N) < 200, model.predict(X), -1))
    assert result.accuracy == 1


def test_forms_of_input(tree, docs):
    dd = pytest.importorskip("dask.dataframe")
    table = docs.assign(y=first(docs["right"]))
    expected = audit(tree, table["text"], table["y"])
    lazy, other = dd.from_pandas(table, npartitions=3), pl.DataFrame(table.to_dict("list"))
    for each in lazy, other, {name: iter(table[name]) for name in table}:
        assert str(audit(tree, each["text"], each["y"])) == str(expected)
    assert str(pickle.loads(pickle.dumps(expected))) == str(expected)
    with pytest.raises(ValueError, match="different indexes"):
        audit(tree, table["text"], table["y"][::-1])


def test_report(tree, docs):
    named = tree.rename({"Login": "\u767b\u5f55"})  # two letters of double width
    lines = str(audit(named, docs["text"], first(docs["right"]))).splitlines()
    assert lines[0] == "Accuracy: 91% (95% interval: 86% to 95%)"
    assert lines[3:8] == [
        "Theme     As coded  True share  95% interval   Precision      Recall",
        "Delivery       48%         57%    53% to 61%  100% of 88  83% of 106",
        "\u767b\u5f55           22%         22%    20% to 24%  100% of 55  100% of 55",
        "Cards          30%         21%    17% to 25%   68% of 57  100% of 39",
        "Other           0%          0%      0% to 2%           -           -",
    ]
