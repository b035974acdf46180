"""A generated name holds for its theme, and changes when it no longer does, but only then."""

import copy
from dataclasses import replace

import numpy as np
import pytest
from coded import ANSWERS, TICKETS, saved

from sklearn_hmom import TopicTree, export_codebook, suggest_names, top_words, topic_info
from sklearn_hmom._coding.counting import Coded, finished, named
from sklearn_hmom._coding.reading import sample_of
from sklearn_hmom._data.parts import pair

FILLERS = ["please", "help", "today", "thanks", "again", "sorry"]


def write(n, *words, seed=0):
    """Return distinct texts that have these words, and no phrase."""
    rng = np.random.default_rng(seed)
    rows = ([*words, *rng.choice(FILLERS, 2, replace=False)] for _ in range(n))
    return [f"{'; '.join(rng.permutation(row))}; {seed}.{at}" for at, row in enumerate(rows)]


def planted(*themes, **options):
    """Return a tree that has exactly these themes, with the names that a fit would generate."""
    texts = [text for theme in themes for text in theme]
    y = [f"theme{at}" for at, theme in enumerate(themes) for _ in theme]
    tree = TopicTree(len(themes), guided=True, **options).fit(texts, y)
    return with_generated_names(tree, texts)


def with_generated_names(tree, texts):
    coder, taxonomy = tree._coder, tree._coder.model.taxonomy
    for cluster in set(range(tree.n_clusters_)) - {tree.other_cluster_}:
        taxonomy = taxonomy.changing(cluster, name=None, is_given=False)
    for category in taxonomy.categories:
        taxonomy = taxonomy.changing_group(category, name=None, is_given=False)
    coder = replace(coder, model=replace(coder.model, taxonomy=taxonomy))
    tree._coder = named(coder, sampled(tree, texts))
    return tree


def sampled(tree, texts):
    return sample_of(pair(texts).map(tree._coder.reader.read), len(texts))


def name_of(tree, text):
    return tree.cluster_names_[tree.predict([text])[0]]


def category_of(tree, text):
    return tree.cluster_categories_[tree.predict([text])[0]]


# Both subjects of the last theme come with "desk", which is why they share it.
PARCELS, INVOICES = write(60, "parcel", "courier"), write(60, "invoice", "tax")
REST = [*PARCELS, *INVOICES]
EARLY = [*REST, *write(18, "modem", "desk"), *write(2, "modem", "printer", "toner", "desk")]


@pytest.fixture(scope="module")
def early():
    tree = TopicTree(3, other=None).fit(EARLY)
    assert sorted(name_of(tree, "modem").split(", ")) == ["desk", "modem"]
    return tree


def drifted(tree, how):
    later = write(300, "printer", "toner", seed=1)
    tree = copy.deepcopy(tree)
    return tree.partial_fit(later) if how == "update" else tree.refit([*EARLY, *later])


@pytest.mark.parametrize("how", ["update", "refit"])
def test_a_name_that_no_longer_holds_is_renewed_and_still_leads_to_its_theme(early, how):
    old, tree = name_of(early, "modem"), saved(drifted(early, how))
    assert sorted(name_of(tree, "modem").split(", ")) == ["printer", "toner"]
    assert category_of(tree, "modem") == name_of(tree, "modem")
    assert set(early.cluster_names_) - set(tree.cluster_names_) == {old}
    assert name_of(tree.rename({old: "Office"}), "printer") == "Office"


@pytest.mark.parametrize("how", ["update", "refit"])
def test_a_given_name_never_changes(early, how):
    old = name_of(early, "modem")
    assert name_of(drifted(early.rename({old: old}), how), "printer") == old


def test_a_name_that_still_holds_is_kept_though_a_new_one_would_differ(early):
    later = write(30, "desk", "router", "cable", seed=1)
    tree = copy.deepcopy(early).partial_fit(later)
    assert suggest_names(tree, later) != tree.cluster_names_.tolist()
    assert tree.cluster_names_.tolist() == early.cluster_names_.tolist()


def test_batches_like_the_first_change_no_name():
    tree = TopicTree().fit(TICKETS[::2])
    before = export_codebook(tree)[["category", "name"]]
    for batch in TICKETS[1:20:2], TICKETS[21::2]:
        assert export_codebook(tree.partial_fit(batch))[["category", "name"]].equals(before)


def test_no_theme_takes_the_former_name_of_another():
    tree = planted(PARCELS, INVOICES, write(40, "modem"))
    assert name_of(tree, "modem") == "modem"
    tree = tree.rename({"modem": "Spare"}).rename({name_of(tree, "parcel"): "modem"})
    tree = tree.rename({"modem": "Delivery"}).rename({"Spare": None})
    assert name_of(tree.rename({"modem": "Post"}), "parcel") == "Post"


@pytest.mark.parametrize(("size", "name"), [(30, "card"), (400, "modem & card")])
def test_a_category_that_gains_a_theme_keeps_its_name_while_that_covers_it(size, name):
    themes = write(50, "card", "stolen"), write(50, "card", "virtual"), write(size, "modem")
    tree = planted(*themes, PARCELS, INVOICES)
    tree = tree.group({"Cards": [name_of(tree, "stolen"), name_of(tree, "virtual")]})
    tree = tree.rename({"Cards": None})
    assert category_of(tree, "stolen") == "card"
    coder, before = tree._coder, tree._coder.model.taxonomy
    category = before.categories[before.category_of[tree.predict(["stolen"])[0]]]
    grown = replace(coder.model, taxonomy=before.in_category([before.find("modem")], category))
    coded = Coded(replace(coder, model=grown), tree.labels_)
    tree._coder = finished(coded, coder.ledger, sampled(tree, themes[2]), before).coder
    assert category_of(tree, "modem") == name
    assert "modem" in category_of(tree.rename({name: None}), "modem")


def test_stock_answers_are_called_by_their_own_words():
    tree = planted(PARCELS, INVOICES, ["No."] * 60 + ["no, never"], ["no comment"] * 40)
    assert [name_of(tree, "No."), name_of(tree, "no comment")] == ["No", "no comment"]
    without_texts = tree.rename({"No": None})
    assert name_of(without_texts, "No.").lower() == "no"


def test_a_stock_answer_with_an_address_is_no_name():
    tree = planted(PARCELS, INVOICES, ["write to jo@example.com"] * 40)
    assert "@" not in name_of(tree, "write to jo@example.com")


@pytest.mark.parametrize("passages", [False, True])
def test_names_are_distinct_and_in_the_documents(passages):
    tree = TopicTree(passages=passages).fit(ANSWERS)
    names = tree.cluster_names_
    tags = tree.tag(ANSWERS).toarray() > 0 if passages else np.eye(len(names))[tree.labels_] > 0
    assert len(set(names)) == len(names)
    assert len(set(tree.cluster_categories_)) == len(tree._coder.model.taxonomy.categories)
    for cluster in set(np.flatnonzero(tags.any(axis=0))) - {tree.other_cluster_}:
        first = names[cluster].split(", ")[0].split()[-1]
        assert ANSWERS[tags[:, cluster]].str.contains(first, case=False, regex=False).mean() > 0.05


def test_a_category_of_one_theme_avoids_the_name_of_another(early):
    tree = early.rename({name_of(early, "modem"): "Office"})
    tree = tree.group({"Office (2)": [name_of(tree, "tax")]})
    tree = tree.rename({"Office": "Desk"}).group({"Office": [name_of(tree, "parcel")]})
    assert category_of(tree.rename({"Desk": "Office"}), "modem") == "Office (3)"


def test_no_word_of_one_document_and_no_long_number_is_shown():
    private = " ".join(f"Refund Okonkwo urgently {n}." for n in range(40))
    calls = [f"dial 0770 090 0123 hotline, {word} {n}" for n in range(5) for word in FILLERS]
    texts = [*REST, *calls, private, "refund it", "urgently", *["4111111111111111"] * 30]
    tree = TopicTree(5, passages=True).fit(texts)
    shown = repr(tree) + str([*suggest_names(tree, texts), *top_words(tree)])
    shown += str(topic_info(tree)["words"].tolist())
    assert "refund" in repr(tree).lower()
    assert not any(secret in shown.lower() for secret in ("okonkwo", "0770 090", "41111"))


@pytest.fixture(scope="module")
def grouped():
    own = write(40, "modem"), write(40, "printer"), write(30, "salary")
    texts = [*REST, *(text for theme in own for text in theme), "zzyzx qoph", "qoph zzyzx"]
    tree = planted(PARCELS, INVOICES, *own).move(texts[-2:], "Other")
    themes = {word: name_of(tree, word) for word in ("parcel", "tax", "modem", "printer", "salary")}
    tree = tree.rename({name: word.title() for word, name in themes.items()})
    return tree.group({"IT": ["Modem", "Printer", "Tax"], "Rest": ["Parcel", "Salary"]}), texts


def test_a_namer_never_sees_or_renames_other(grouped):
    tree, texts = grouped
    prompts = []
    names = suggest_names(tree, texts, namer=lambda p: prompts.append(p) or f"N{len(prompts)}")
    assert names == ["N1", "N2", "N3", "N4", "N5", "Other"]
    assert not any('"Other"' in prompt or "zzyzx" in prompt for prompt in prompts)
    assert suggest_names(tree, texts, nodes=["Other"], namer=prompts.append) == ["Other"]
    assert suggest_names(tree, texts)[-1] == "Other"


def test_a_namer_names_a_category_from_its_themes_names(grouped):
    tree, texts = grouped
    prompts, answers = [], iter(["Network", "Office"])
    names = suggest_names(
        tree, texts, nodes=["IT", "Modem"], namer=lambda p: prompts.append(p) or next(answers)
    )
    assert names == ["Office", "Network"]
    assert '["Rest"]' in prompts[1]
    assert "Some documents" not in prompts[1]
    assert all(f'"{name}"' in prompts[1] for name in ("Tax", "Network", "Printer"))
    assert category_of(tree.rename({"IT": names[0]}), "modem") == "Office"


@pytest.mark.parametrize("answer", ["other", "Salary", "IT"])
def test_a_namer_cannot_take_a_name_that_stays(grouped, answer):
    with pytest.warns(UserWarning, match="repeated a name"):
        assert suggest_names(*grouped, nodes=["Modem"], namer=lambda _: answer) == ["modem"]


def test_a_category_is_named_in_the_words_of_its_themes():
    tree = TopicTree().fit(TICKETS)
    (cluster,) = tree.predict(["Please cancel my subscription"])
    assert "subscription" in tree.cluster_names_[cluster]
    assert "subscription" in tree.cluster_categories_[cluster]


def test_a_word_that_another_theme_has_taken_over_leads_no_name():
    rng = np.random.default_rng(0)
    rare = ["".join(letters) for letters in rng.choice(list("bcdfgkmpaeiou"), (300, 7))]
    small = [" ".join(rng.choice(rare, 6)) for _ in range(100)]
    small = [t + " war" * (n < 40) + " sanctions" * (n > 91) for n, t in enumerate(small)]
    arms = "troops", "front", "army", "tank", "raid", "siege"
    large = [" ".join(["war", *rng.choice(arms, 3)]) for _ in range(150)]
    X, y = [*small, *large, *TICKETS], ["a"] * 100 + ["b"] * 150 + ["c"] * len(TICKETS)
    tree = TopicTree(3, guided=True).fit(X, y)
    assert suggest_names(tree.rename({"a": None}), X)[tree.labels_[0]][:9] == "sanctions"
