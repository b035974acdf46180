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
        news, X, documents=[markup] * 3, leaf_names=[markup] * 3, feature_names=[markup] * 8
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
