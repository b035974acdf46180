"""What export_html writes. test_views_browser.py checks how the page behaves."""

import json
import re

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from sklearn_hmom import HierarchicalMoMClustering, export_html, top_words, typical_documents

X = np.eye(8)[[2, 4, 6]]


def data_of(page):
    return json.loads(re.search(r'application/json">(.*?)</script>', page)[1])


@pytest.mark.parametrize("container", [list, iter, np.array, pd.Series])
def test_the_page_holds_each_nodes_words_and_typical_texts(texts, container):
    pipe = make_pipeline(CountVectorizer(), HierarchicalMoMClustering(2)).fit(texts)
    data = data_of(export_html(pipe, container(texts), n_words=2))
    rows = typical_documents(pipe, texts, 3, nodes=range(3))
    assert [node["rows"] for node in data["nodes"]] == rows
    assert [node["words"] for node in data["nodes"]] == top_words(pipe, 2, nodes=range(3))
    assert data["excerpts"] == {str(row): texts[row] for typical in rows for row in typical}


def test_documents_are_shortened_and_left_out_unless_given(news):
    page = export_html(news, X, documents=["a" * 601, b"two\n\n  lines", 7])
    assert data_of(page)["excerpts"] == {"0": "a" * 600 + "…", "1": "two lines", "2": "7"}
    assert data_of(export_html(news))["excerpts"] == {}


def test_dask_arrays_need_no_row_count(news):
    chunks = [da.from_delayed(dask.delayed(rows), (np.nan, 8), float) for rows in (X[:1], X[1:])]
    lazy, titles = da.concatenate(chunks, allow_unknown_chunksizes=True), ["a", "b", "c"]
    expected = export_html(news, X, documents=titles)
    assert export_html(news, lazy, documents=da.from_array(np.array(titles))) == expected
    with pytest.raises(ValueError, match="2 entries, but X has 3 rows"):
        export_html(news, lazy, documents=titles[:2])


def test_documents_on_another_index_are_refused(texts):
    pipe = make_pipeline(CountVectorizer(), HierarchicalMoMClustering(2)).fit(texts)
    column = pd.Series(texts)
    with pytest.raises(ValueError, match=r"pass documents\.loc\[X\.index\]"):
        export_html(pipe, column, documents=column[::-1])


def test_user_text_adds_no_markup(news):
    markup = "</script><!--<script> $style ${data} 月"
    page = export_html(
        news,
        X,
        documents=[markup] * 3,
        leaf_names=[markup] * 3,
        feature_names=[markup] * 8,
        title=markup,
    )
    assert page.isascii()
    assert page.count("<") == export_html(news).count("<")
    data = data_of(page)
    assert (
        data["excerpts"]["0"] == data["nodes"][2]["name"] == data["nodes"][0]["words"][0] == markup
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"documents": ["a"]}, "Pass X too"),
        ({"by": ["a"]}, "Pass X too"),
        ({"sample_weight": [1]}, "Pass X too"),
        ({"title": None}, "title=None is not valid"),
        ({"X": X, "freq": "MS"}, "Pass by too"),
        ({"X": X, "documents": list("abc"), "by": ["a"]}, "by has 1 entries, but X has 3 rows"),
        ({"X": X}, "Pass documents= too"),
        ({"X": X.tolist()}, "Pass documents= too"),
        ({"X": X, "documents": ["a", "b"]}, "2 entries, but X has 3 rows"),
        ({"X": ["a", "b"]}, "needs word counts"),
    ],
)
def test_rows_and_documents_must_pair_up(news, options, message):
    with pytest.raises(ValueError, match=message):
        export_html(news, **options)


def test_a_single_string_is_not_split_into_documents(texts):
    pipe = make_pipeline(CountVectorizer(), HierarchicalMoMClustering(2)).fit(texts)
    with pytest.raises(ValueError, match="Iterable over raw text documents expected"):
        export_html(pipe, texts[0])


def test_quotes_are_masked_unless_they_are_given(grouped):
    texts = ["<p>Card declined: 4111 1111 1111 1111, me@example.com</p><!-- note -->"]
    shown = data_of(export_html(grouped(), texts))["excerpts"]
    assert shown == {"0": "Card declined: [number], [email]"}
    assert data_of(export_html(grouped(), texts, documents=texts))["excerpts"] == {"0": texts[0]}


def test_each_theme_quotes_its_own_passage_of_a_document(grouped):
    page = export_html(grouped(passages=True), ["Parcel late. Card declined."], by=["2024-03-09"])
    data = data_of(page)
    quoted = {node["name"]: node["rows"] for node in data["nodes"]}
    assert [data["excerpts"][quoted[name][0]] for name in ("Late", "Cards")] == [
        "Parcel late.",
        "Card declined.",
    ]
    assert (set(data["captions"].values()), data["overlaps"]) == ({"2024-03-09"}, True)


def test_sizes_are_weighted_and_leave_blanks_apart(grouped):
    page = export_html(grouped(), ["parcel late", "card declined", ""], sample_weight=[1.5, 4, 9])
    sizes = {node["name"]: node["size"] for node in data_of(page)["nodes"]}
    assert list(sizes) == ["all documents", "Money", "Cards", "Delivery", "Late", "Lost", "Other"]
    assert (list(sizes.values()), data_of(page)["blank"]) == ([5.5, 4, 4, 1.5, 1.5, 0, 0], 9)


def test_dask_texts_give_the_same_page(grouped):
    dd = pytest.importorskip("dask.dataframe")
    texts = [f"{text} case{n}" for text in ("parcel late", "card declined") for n in range(30)]
    table = pd.DataFrame({"text": texts, "day": ["2024-01-01"] * 30 + ["2024-01-02"] * 30})
    lazy = dd.from_pandas(table, npartitions=3)
    page = export_html(grouped(), table["text"], by=table["day"])
    assert data_of(export_html(grouped(), lazy["text"], by=lazy["day"])) == data_of(page)
