import datetime
import sys
import zipfile
from decimal import Decimal
from io import BytesIO

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.pipeline import make_pipeline

from sklearn_hmom import (
    HierarchicalMoMClustering,
    TextVectorizer,
    TopicClassifier,
    TopicTree,
    document_info,
    export_codebook,
    export_excel,
    topic_info,
    topic_trends,
)
from sklearn_hmom.datasets import make_tickets

openpyxl = pytest.importorskip("openpyxl")
pytest.importorskip("xlsxwriter")

ADDED = ["theme", "category", "runner_up", "probability", "review"]


@pytest.fixture(scope="module")
def df():
    tickets = make_tickets(200)
    table = pd.DataFrame({"date": tickets.dates, "text": tickets.data, "subject": tickets.target})
    return table.drop_duplicates("text", ignore_index=True)


@pytest.fixture(scope="module")
def tree(df):
    return TopicTree(6).fit(df["text"]).rename(dict(enumerate("ABCDEF")))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "review.xlsx"


def written(model, X, **options):
    export_excel(model, X, file := BytesIO(), **options)
    return file


def read(file):
    return pd.read_excel(file, sheet_name=None, keep_default_na=False)


def edit(path, **sheets):
    """Type into some cells, and save."""
    book = openpyxl.load_workbook(path)
    for name, cells in sheets.items():
        for address, value in cells.items():
            book[name][address] = value
    book.save(path)


def names(tree, texts):
    return tree.cluster_names_[tree.predict(texts)].tolist()


def test_sheets_hold_the_tables(tree, df):
    part = df[:120]
    sheets = read(written(tree, part, text="text", by="date", freq="MS"))
    assert list(sheets) == ["Codebook", "Documents", "Trends"]
    codebook, rows, trends = sheets.values()
    assert codebook.iloc[:, :5].values.tolist() == export_codebook(tree).values.tolist()
    info = topic_info(tree, part["text"]).set_index("id").loc[codebook["id"]]
    assert codebook[["size", "share"]].values == pytest.approx(info[["size", "share"]].values)

    assert list(rows) == [*df, *ADDED]
    pd.testing.assert_frame_equal(rows[list(df)], part, check_dtype=False)
    info = document_info(tree, part["text"])
    assert (rows[ADDED[:3]].values == info[["name", "category", "runner_up"]].values).all()
    assert set(rows["review"]) == {""}

    expected = topic_trends(tree, part["text"], part["date"], freq="MS").drop(columns="cluster")
    pd.testing.assert_frame_equal(trends, expected, check_dtype=False)


def test_weights(tree, df):
    table = df.assign(weight=1 + df.index % 3)
    file = written(tree, table, text="text", by="date", sample_weight="weight")
    codebook, rows, trends = read(file).values()
    sizes = rows.groupby("theme")["weight"].sum().reindex(codebook["name"], fill_value=0)
    assert codebook["size"].tolist() == sizes.tolist()
    assert trends["count"].sum() == table["weight"].sum()


def test_layout(tree, df):
    tree = tree.rename({name: f"{name}, " * 40 for name in "ABCDEF"})
    book = openpyxl.load_workbook(file := written(tree, df, text="text"))
    for sheet in book:
        assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", sheet.dimensions)
    sheet = book["Documents"]
    (choices,) = sheet.data_validations.dataValidation
    assert (choices.formula1, choices.sqref) == ("Codebook!$C$2:$C$8", f"H2:H{len(df) + 1}")
    assert choices.errorStyle == "warning"  # a new name opens a theme
    assert sheet.column_dimensions["H"].number_format == "@"  # or "1-2" would become a date
    assert "not the chance" in sheet["G1"].comment.text
    assert sheet["B2"].alignment.wrap_text
    assert sheet.row_dimensions[2].height > 30
    with zipfile.ZipFile(file) as parts:
        assert b"customHeight" not in parts.read("xl/worksheets/sheet2.xml")
        assert b"Codebook!$F$2:$F$8" in parts.read("xl/charts/chart1.xml")


def test_round_trip_with_sorted_sheets_and_changed_names(tree, df):
    codebook, rows = read(written(tree, df, text="text")).values()
    codebook.loc[codebook["name"] == "A", "name"] = "First"
    codebook.loc[codebook["name"].isin(["B", "C"]), ["name", "category"]] = "Joined", "Mine"
    rows.loc[:4, "review"] = ["A", "First", "C", "Other", "Brand new"]
    with pd.ExcelWriter(file := BytesIO()) as writer:
        codebook[::-1].to_excel(writer, sheet_name="Codebook", index=False)
        rows.sort_values("text").to_excel(writer, sheet_name="Documents", index=False)
    codebook, rows = pd.read_excel(file, sheet_name=None).values()
    taught = tree.apply_codebook(codebook).refit(rows["text"], rows["review"])
    assert names(taught, df["text"][:5]) == ["First", "First", "Joined", "Other", "Brand new"]


def test_texts_stay_texts(tree):
    texts = ["=1+1", "+49 30", "-late", "@shop", "{=A1}", "#N/A", "007", "https://example.com/a"]
    texts += ["<r><t>a & b</t></r>", "_x000D_", " padded ", "None"]
    table = pd.DataFrame({"text": texts, "=B2": texts})
    file = written(tree.rename({"A": "=A1"}), table, text="text", by="=B2")
    for sheet in openpyxl.load_workbook(file):
        assert {cell.data_type for row in sheet for cell in row} <= {"s", "n"}
        assert not any(cell.hyperlink for row in sheet for cell in row)
    assert read(file)["Documents"][list(table)].values.tolist() == table.values.tolist()


def test_reviews_find_their_texts_after_the_trip(tree):
    texts = ["late\r\nparcel", "card\vwas\0declined", 10, 2.5, "caf\xe9 \U0001f600", None, ""]
    rows = read(written(tree, texts))["Documents"]
    assert rows["text"].tolist()[:3] == ["late\nparcel", "card\nwas declined", "10"]
    moved = tree.move(rows["text"][:5], "New")
    assert names(moved, texts) == ["New"] * 5 + ["Other"] * 2


def test_cuts_and_forbidden_characters_are_marked(tree):
    with pytest.warns(UserWarning, match="1 of the workbook's texts") as warned:
        rows = read(written(tree, ["a" + "\U0001f600" * 20_000, "a\x07b\udc80", "x" * 32_767]))
    long, odd, longest = rows["Documents"]["text"]
    assert long.endswith("\U0001f600 [\u2026cut]")
    assert len(long.encode("utf-16-le")) // 2 in (32_766, 32_767)
    assert (odd, len(longest), len(warned)) == ("a\ufffdb\ufffd", 32_767, 2)


def test_kinds_of_cells(tree):
    noon = datetime.datetime(2024, 3, 31, 12)
    pairs = {
        "zoned": (pd.Timestamp(noon, tz="Asia/Tokyo"), noon),
        "old": (datetime.date(1850, 1, 2), "1850-01-02"),
        "period": (pd.Period("2024-03"), "2024-03"),
        "long": (np.int64(2**62 + 1), str(2**62 + 1)),
        "infinite": (np.inf, "inf"),
        "flag": (True, True),
        "money": (Decimal("1.50"), 1.5),
        "tags": (["a", "b"], "a; b"),
        "wait": (pd.Timedelta(hours=30), datetime.timedelta(hours=30)),
        "time": (noon.time(), noon.time()),
    }
    table = pd.DataFrame({name: [cell, None] for name, (cell, _) in pairs.items()})
    table["long"] = pd.array([2**62 + 1, None], dtype="Int64")
    sheet = openpyxl.load_workbook(written(tree, table.assign(text="a"), text="text"))["Documents"]
    filled, empty = sheet.iter_rows(min_row=2, max_col=len(pairs), values_only=True)
    assert list(filled) == [expected for _, expected in pairs.values()]
    assert set(empty) == {None}


def test_names_that_are_taken(tree, df):
    table = df.rename(columns={"text": "review", "subject": "category"}).assign(name="x", theme="y")
    with pytest.warns(UserWarning, match="'review' is 'review_original'"):
        rows = read(written(tree, table, text="review"))["Documents"]
    assert list(rows)[:5] == ["date", "review_original", "category", "name", "theme"]
    assert list(rows)[5:] == ["coded_theme", "coded_category", *ADDED[2:]]
    assert rows["coded_theme"].tolist() == names(tree, rows["review_original"])


def test_the_index_comes_along(tree, df):
    sample = df["text"].sample(20, random_state=0)
    assert read(written(tree, sample))["Documents"]["index"].tolist() == sample.index.tolist()
    assert list(read(written(tree, sample.rename_axis("id")))["Documents"]) == [
        "id",
        "text",
        *ADDED,
    ]


def test_forms_of_input(tree, df):
    dd = pytest.importorskip("dask.dataframe")
    df = df[:30].assign(date=df["date"].dt.tz_localize("Asia/Tokyo"))
    expected = read(written(tree, df, text="text", by="date"))
    for table in pl.from_pandas(df), dd.from_pandas(df, npartitions=2):
        for name, sheet in read(written(tree, table, text="text", by="date")).items():
            pd.testing.assert_frame_equal(sheet, expected[name])
    for texts in iter(df["text"]), df[["text"]], df[["text"]].to_numpy(), pl.Series(df["text"]):
        rows = read(written(tree, texts))["Documents"]
        pd.testing.assert_frame_equal(rows, expected["Documents"][["text", *ADDED]])


def test_vectors_are_read_but_not_written(df):
    table = df.assign(
        vector=list(np.eye(10)[df["subject"]] + np.random.default_rng(0).random((len(df), 10)) / 9)
    )
    tree = TopicTree(4).fit(table[["text", "vector"]])
    rows = read(written(tree, table, text=["text", "vector"]))["Documents"]
    assert list(rows) == [*df, *ADDED]
    assert rows["theme"].tolist() == names(tree, table[["text", "vector"]])


def test_passages_list_every_theme(df):
    tree = TopicTree(6, passages=True).fit(df["text"])
    codebook, rows = read(written(tree, df["text"])).values()
    expected = ["; ".join(tree.cluster_names_[tags > 0]) for tags in tree.tag(df["text"]).toarray()]
    assert rows["themes"].tolist() == expected
    assert codebook["size"].sum() == tree.tag(df["text"]).sum()


@pytest.mark.parametrize("model", [TopicClassifier(), HierarchicalMoMClustering(4)])
def test_other_models(df, model):
    pipe = make_pipeline(TextVectorizer(), model).fit(df["text"], df["subject"] + 10)
    codebook, rows = read(written(pipe, df, text="text")).values()
    assert rows["theme"].tolist() == pipe.predict(df["text"]).tolist()
    assert codebook["size"].tolist() == [sum(rows["theme"] == name) for name in codebook["name"]]
    with pytest.raises(ValueError, match="no texts"):
        written(pipe[-1], pipe[0].transform(df["text"]))


def test_a_refusal_leaves_the_old_file(tree, df, path, monkeypatch):
    path.write_bytes(b"old")
    for X, options, message in [
        ([""] * 2**20, {}, "1,048,576 rows, but Excel allows 1,048,575"),
        (df, {}, 'as in text="comment"'),
        (df, {"text": "body"}, "no column of X"),
        (df["text"], {"by": "date"}, "no table"),
        (df["text"], {"freq": "W"}, "without by"),
        (df["text"], {"by": df["date"][::-1]}, "different indexes"),
        ([], {}, "no rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            export_excel(tree, X, path, **options)
    with pytest.raises(ValueError, match=r"review\.xlsx"):
        export_excel(tree, df["text"], path.with_suffix(".csv"))
    monkeypatch.setitem(sys.modules, "xlsxwriter", None)
    with pytest.raises(ImportError, match=r"\[excel\]"):
        export_excel(tree, df["text"], path)
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], b"old")


def test_nobodys_work_is_replaced(tree, df, path):
    texts = df["text"][:20]
    export_excel(tree.rename({"A": "Earlier"}), texts, path)
    path.chmod(0o600)
    export_excel(tree, texts, path)
    assert path.stat().st_mode & 0o077 == 0 or sys.platform == "win32"

    edit(path, Documents={"F2": "B", "F3": "-"})
    with pytest.raises(FileExistsError, match="not learned, in 1 of its rows"):
        export_excel(tree, texts, path)
    assert read(path)["Documents"]["review"][0] == "B"
    export_excel(taught := tree.move(texts[:1], "B"), texts, path)

    edit(path, Codebook={"D2": "A description"})
    with pytest.raises(FileExistsError, match="Codebook whose changes"):
        export_excel(taught, texts, path)
    export_excel(taught.apply_codebook(read(path)["Codebook"]).refit(df["text"]), texts, path)

    df.to_excel(path)
    with pytest.raises(FileExistsError, match="other data"):
        export_excel(tree, texts, path)
