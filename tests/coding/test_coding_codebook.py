"""Categories, and the codebook as a table that people edit."""

import copy
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from coded import IS_JUNE, TICKETS, TRUTH, foreign, identity, names, ticket_tree
from numpy.testing import assert_array_equal

from sklearn_hmom import TopicTree, export_codebook

EARLY = TICKETS[~IS_JUNE]
MONEY = ["refund", "double charge", "declined card"]


@pytest.fixture(scope="module")
def tree():
    rest = [name for name in ticket_tree().cluster_names_[:-1] if name not in MONEY]
    return ticket_tree().group({"Money": MONEY, "Rest": rest})


def edited(tree, rows, **cells):
    table = export_codebook(tree).astype(object)
    table.loc[table["name"].isin(rows), list(cells)] = list(cells.values())
    return table


def category_ids(tree):
    return {category.name: category.id for category in tree._coder.model.taxonomy.categories}


def test_grouping_moves_no_document_and_an_emptied_category_goes(tree):
    assert_array_equal(tree.predict(TICKETS), ticket_tree().predict(TICKETS))
    assert set(tree.cluster_categories_) == {"Money", "Rest", "Other"}
    assert set(tree.cluster_names_[tree.cluster_categories_ == "Money"]) == set(MONEY)
    assert set(tree.cut(2).cluster_names_) == {"Money", "Rest", "Other"}


def test_a_renamed_category_keeps_its_id(tree):
    by_table = tree.apply_codebook(edited(tree, MONEY, category="Billing"))
    for renamed in by_table, tree.rename({"Money": "Billing"}):
        assert category_ids(renamed)["Billing"] == category_ids(tree)["Money"]


def test_a_new_theme_joins_a_category_or_opens_one(tree):
    grown = copy.deepcopy(tree).partial_fit([*EARLY[:200], *foreign(40)], grow=True)
    (new,) = grown.new_clusters_
    assert identity(tree) < identity(grown)
    assert grown.cluster_categories_[new] == grown.cluster_names_[new]
    assert list(tree.split("refund", EARLY).cluster_categories_).count("Money") == 4


def through_csv(table, **options):
    return pd.read_csv(io.StringIO(table.to_csv(index=False)), **options)


@pytest.mark.parametrize(
    "as_saved",
    [
        through_csv,
        lambda table: through_csv(table, dtype=str),
        lambda table: table.sample(frac=1, random_state=0)[table.columns[::-1]],
        lambda table: through_csv(table.reindex([-1, *table.index, -2])),  # ids become 3.0
        lambda table: table.rename(columns=lambda header: f" {header.upper()}\xa0"),
        lambda table: table.map(lambda cell: f" {cell} "),
        lambda table: table.assign(size=1, note="checked"),
        lambda table: pl.read_csv(table.to_csv(index=False).encode()),
    ],
)
def test_a_table_comes_back_as_people_save_it(tree, as_saved):
    table = edited(tree, ["refund"], name="Refunds, all", category="Rest", description="Cash back")
    found = export_codebook(tree.apply_codebook(as_saved(table)))
    assert sorted(found.to_numpy().tolist()) == sorted(table.to_numpy().tolist())


def test_rows_with_one_name_merge_and_the_name_of_other_sends_a_theme_there(tree):
    table = edited(tree, MONEY[1:], name="Cards")
    table.loc[table["name"] == "password", "name"] = "other"
    renaming = dict.fromkeys(MONEY[1:], "Cards") | {"password": "Other"}
    expected = [renaming.get(name, name) for name in names(tree, TICKETS)]
    assert names(tree.apply_codebook(table), TICKETS) == expected


def test_two_themes_swap_names(tree):
    table = export_codebook(tree).replace({"name": {"refund": "return", "return": "refund"}})
    assert names(tree.apply_codebook(table), ["I want a full refund"]) == ["return"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: edited(t, ["refund"], id=99), r"Row \d+ .*'refund'.* id 99"),
        (lambda t: edited(t, ["refund"], id=None), r"Row \d+ .*'refund'.* no id"),
        (lambda t: edited(t, ["refund"], id=1.5), "whole number"),
        (lambda t: edited(t, ["refund"], name=" "), r"Row \d+ .* no name"),
        (lambda t: edited(t, ["refund"], name="return"), "one category"),
        (lambda t: edited(t, ["refund"], category=None), "no merged cells"),
        (lambda t: export_codebook(t)[1:], "no row with the id"),
        (lambda t: export_codebook(t).iloc[[0, 0]], "same id"),
        (lambda t: through_csv(export_codebook(t), sep=";"), "no column 'id'"),
        (lambda t: "codebook.xlsx", "not a table"),
    ],
)
def test_an_error_names_the_row_and_changes_nothing(tree, change, message):
    before = identity(tree)
    with pytest.raises(ValueError, match=message):
        tree.apply_codebook(change(tree))
    assert identity(tree) == before


def test_the_codebook_alone_rebuilds_the_tree(tree):
    rebuilt = TopicTree(tree.n_clusters_ - 1, codebook=through_csv(export_codebook(tree))).fit(
        EARLY
    )
    assert identity(rebuilt) == identity(tree)
    assert np.mean(np.equal(names(rebuilt, EARLY), names(tree, EARLY))) > 0.9


def test_a_team_can_write_one_without_a_model():
    table = pd.DataFrame({"Name": ["Password", "Subscription"], "Category": "Account"})
    tree = TopicTree(codebook=table).fit(EARLY)
    assert tree.n_clusters_ > 5
    for name in table["Name"]:
        assert np.mean(np.equal(names(tree, EARLY[name.lower() == TRUTH]), name)) > 0.85
        assert tree.cluster_categories_[tree.cluster_names_ == name] == "Account"


def test_a_theme_that_nothing_matches_waits_for_its_documents():
    with pytest.warns(UserWarning, match="match no document"):
        tree = TopicTree(10, keywords={"Crashes": ["crashes"]}).fit(EARLY)
    assert "Crashes" not in names(tree, EARLY)
    assert names(tree.partial_fit(TICKETS[IS_JUNE]), ["The app crashes on my iPad"]) == ["Crashes"]
