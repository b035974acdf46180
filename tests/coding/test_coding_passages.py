"""Several themes to a document."""

import copy

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from coded import ANSWERS, SURVEY, encode, names, saved, sizes, survey_tree, tags, ticket_tree
from numpy.testing import assert_array_equal
from sklearn.metrics import f1_score

from sklearn_hmom import TopicTree, passage_info

TWO = "Weak wifi signal upstairs. Stale bread and weak coffee at breakfast."
CLAUSES = "Stale bread and weak coffee at breakfast, but the kids loved the pool."


def test_tags_are_the_subjects_that_the_answers_mention():
    found = [
        [name in some for name in SURVEY.target_names] for some in tags(survey_tree(), ANSWERS)
    ]
    assert f1_score(SURVEY.mentions, found, average="micro") > 0.9


def test_other_is_a_tag_only_of_a_document_that_has_no_theme():
    X = [TWO + " Qzxv wvkj.", "Qzxv wvkj.", None]
    assert tags(survey_tree(), X) == [{"Wifi", "Breakfast"}, {"Other"}, {"Other"}]
    assert names(survey_tree(), X) == ["Breakfast", "Other", "Other"]


def test_a_clause_counts_only_if_it_clearly_has_another_theme():
    table = passage_info(survey_tree(), [CLAUSES, "In the room, the wifi signal was weak."])
    assert table[["row", "text", "name"]].to_numpy().tolist() == [
        [0, CLAUSES, "Breakfast"],
        [0, "but the kids loved the pool.", "Pool"],
        [1, "In the room, the wifi signal was weak.", "Wifi"],
    ]
    assert table.loc[1, ["start", "end"]].tolist() == [CLAUSES.index("but"), len(CLAUSES)]


def test_a_document_counts_once_under_each_theme_and_category():
    tree = survey_tree().group({"Both": ["Wifi", "Breakfast"]})
    X = [f"{TWO} {TWO}", CLAUSES]
    counted = {name: size for name, size in sizes(tree, X, sample_weight=[1, 3]).items() if size}
    assert counted == {"Wifi": 1, "Breakfast": 4, "Pool": 3}
    assert sizes(tree, X, level="category")["Both"] == 2


def test_a_tree_of_whole_documents_tags_too():
    text = "I forgot my password. My card was declined at checkout."
    assert tags(ticket_tree(), [text]) == [{"password", "declined card"}]


@pytest.mark.parametrize("passage", ["but the kids loved the pool.", "Weak wifi signal upstairs."])
def test_a_moved_passage_holds_inside_any_document(passage):
    X = [f"{TWO} {CLAUSES}"]
    tree = copy.deepcopy(survey_tree()).partial_fit(X)
    moved = tree.move([passage], "Family")
    assert len(tags(moved, X)[0] - {"Family"}) == 2
    assert "Family" in tags(moved, X)[0]
    assert sizes(moved)["Family"] >= 1


def test_a_review_of_a_document_sets_its_main_theme_and_keeps_the_others():
    moved = survey_tree().move([TWO], "Wifi")
    assert (names(moved, [TWO]), tags(moved, [TWO])) == (["Wifi"], [{"Wifi", "Breakfast"}])
    assert tags(survey_tree().move([TWO], "Other"), [TWO]) == [{"Other"}]


def test_keywords_steer_passages():
    tree = TopicTree(12, passages=True, keywords={"Swimming": ["pool"]}).fit(ANSWERS)
    is_tagged = np.array(["Swimming" in some for some in tags(tree, ANSWERS)])
    assert f1_score(ANSWERS.str.contains("pool"), is_tagged) > 0.9


@pytest.mark.parametrize("encoder", [None, encode])
def test_dask_gives_the_same_tags_and_sizes(encoder):
    lazy = dd.from_pandas(ANSWERS[:400], 3)
    here, there = (
        TopicTree(6, passages=True, encoder=encoder).fit(X) for X in (ANSWERS[:400], lazy)
    )
    assert_array_equal(here.labels_, there.labels_)
    assert_array_equal(here.tag(ANSWERS[:400]).toarray(), saved(there).tag(lazy).toarray())
    assert sizes(here) == sizes(there) == sizes(there, lazy)


def test_stored_vectors_are_refused():
    with pytest.raises(ValueError, match="an encoder"):
        TopicTree(passages=True).fit(pd.DataFrame({"text": ANSWERS, "v": list(encode(ANSWERS))}))
