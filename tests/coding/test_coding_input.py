"""Columns are paired with the right texts, and a saved tree gives no text away."""

import io
import pickle
from operator import attrgetter

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from coded import TICKETS, TRUTH, names, saved, ticket_tree
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from sklearn_hmom import TopicTree, export_codebook, topic_info, topic_trends

TABLE = pd.DataFrame({"text": TICKETS, "theme": TRUTH, "weight": 1.0 + TRUTH.eq("refund")})[:400]
PRIVATE = "My refund is late. Zzyzxworth, phone 07700900123, passcode hunter2xq"
SECRETS = b"zzyzxworth", b"07700900123", b"hunter2xq"


@pytest.mark.parametrize(
    "call",
    [
        lambda X, other: TopicTree(guided=True).fit(X, other["theme"]),
        lambda X, other: TopicTree().fit(X, sample_weight=other["weight"]),
        lambda X, other: ticket_tree().move(X, other["theme"]),
        lambda X, other: ticket_tree().refit(X, other["theme"]),
        lambda X, other: topic_info(ticket_tree(), X, sample_weight=other["weight"]),
        lambda X, other: topic_trends(ticket_tree(), X, other["theme"]),
    ],
)
def test_a_column_on_another_index_is_refused(call):
    with pytest.raises(ValueError, match="index"):
        call(TABLE["text"], TABLE[::-1])


@pytest.mark.parametrize("method", ["tasks", "disk"])
def test_columns_of_a_shuffled_dask_table_stay_together(method):
    lazy = dd.from_pandas(TABLE.assign(key=np.arange(400) % 7), 5)
    lazy = lazy.shuffle("key", shuffle_method=method)
    tables = [
        topic_info(ticket_tree(), t["text"], sample_weight=t["weight"]) for t in (TABLE, lazy)
    ]
    assert tables[0]["size"].tolist() == tables[1]["size"].tolist()
    moved = ticket_tree().move(lazy["text"], lazy["theme"])
    assert np.mean(np.equal(names(moved, TABLE["text"]), TABLE["theme"])) > 0.99


@pytest.mark.parametrize(
    "learn",
    [
        lambda X: TopicTree(5).fit(X),
        lambda X: TopicTree(5, passages=True).fit([*X[:-1], f"{PRIVATE}. Again, {PRIVATE}"]),
        lambda X: TopicTree(5).fit([*X, PRIVATE]),  # sent twice
        lambda X: saved(ticket_tree()).partial_fit(X, grow=True),
        lambda X: ticket_tree().move(X[-1:], "Complaints").refit(X),
        lambda X: TopicTree(5).fit(dd.from_pandas(pd.Series(X), 2)),
    ],
)
def test_a_saved_tree_spells_no_word_of_one_document(learn):
    tree = learn(X := [*TABLE["text"], PRIVATE])
    shown = f"{tree!r} {export_codebook(tree).to_csv()} {topic_info(tree).to_csv()}".encode()
    assert not [word for word in SECRETS if word in (pickle.dumps(tree) + shown).lower()]
    assert_allclose(saved(tree).transform(X), tree.transform(X))


@pytest.mark.parametrize("passages", [False, True])
@pytest.mark.parametrize("vectorizer", [None, CountVectorizer(), TfidfVectorizer()])
def test_saving_changes_no_answer(vectorizer, passages):
    X = [
        f"{text} Order {90000 + n}, ref{n}. I repeat, {90000 + n}"
        for n, text in enumerate(TICKETS[:200])
    ]
    tree = TopicTree(5, vectorizer=vectorizer, passages=passages).fit([*X, *X[:50]])
    tree.partial_fit([PRIVATE, *X[:9]])
    for method in "transform", "score_samples", "outlier_scores":
        assert_allclose(getattr(saved(tree), method)(X), getattr(tree, method)(X), atol=1e-9)
    assert b"ref199" not in pickle.dumps(tree)


def contents(thing):
    """Pickle without references, which depend on what objects happen to be shared."""
    pickler = pickle.Pickler(file := io.BytesIO())
    pickler.fast = True
    pickler.dump(thing)
    return file.getvalue()


def test_a_row_of_weight_0_leaves_no_trace():
    X, weights = [*TABLE["text"], PRIVATE, f"{PRIVATE}!"], [1] * 400 + [0, 0]
    with_rows, without = TopicTree(5).fit(X, sample_weight=weights), TopicTree(5).fit(X[:400])
    assert with_rows.vectorizer_.vocabulary_ == without.vectorizer_.vocabulary_
    # The vectorizer is left out, since scikit-learn may note a memory address in it.
    for part in map(attrgetter, ["model", "scope", "ledger", "reader.users"]):
        assert contents(part(with_rows._coder)) == contents(part(without._coder))


def test_a_word_that_arrives_once_per_batch_is_learned_across_saves():
    tree, refunds = ticket_tree(), TICKETS[TRUTH == "refund"].tolist()
    for batch in range(4):
        tree = saved(tree).partial_fit([f"{refunds[batch]} voucher", *TICKETS[batch::40]])
    assert names(tree, ["voucher"]) == ["refund"]
    assert "voucher" in saved(tree).vectorizer_.vocabulary_
