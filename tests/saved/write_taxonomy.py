"""Save TopicTrees of every kind, and classifiers with unknown or several labels.

Run this from the `tests` folder, as `python -m saved.write_taxonomy`, once for each new format
version.
"""

import copy
import pickle
from pathlib import Path

import numpy as np
import pandas as pd

from sklearn_hmom import TextVectorizer, TopicClassifier, TopicTree
from sklearn_hmom._utils.estimator import FORMAT_VERSION
from sklearn_hmom.datasets import make_survey, make_tickets

METHODS = "predict", "predict_proba", "transform", "score_samples", "outlier_scores"
ATTRIBUTES = "cluster_names_", "cluster_ids_", "retired_ids_", "auto_scores_", "classes_", "labels_"
ATTRIBUTES += "cluster_categories_", "other_cluster_"


def fitted_models():
    """Return {name: (model, input to ask it about)}. Tables are kept as dicts of lists."""
    tickets = make_tickets(700)
    texts, themes = np.array(tickets.data), np.array(tickets.target_names)[tickets.target]
    early, late, asked = texts[:500], texts[500:], [*tickets.data[::40], "", "退款 délai"]
    y = np.where((np.arange(500) < 120) & (tickets.target[:500] < 3), themes[:500], "")
    tree = TopicTree().fit(early)
    edited = tree.merge([0, 3]).rename({1: "Kept"}).split(0, early).drop(2, early)
    trees = {
        "auto": tree,
        "edited": edited,
        "moved": edited.move(early[:81:40], ["Kept", "New", "New"]),
        "updated": copy.deepcopy(edited).partial_fit(late, grow=True),
        "guided": TopicTree(6, guided=True).fit(early, y),
        "keywords": TopicTree(6, keywords={"Money": ["refund", "money back"]}).fit(early),
        "grouped": edited.group({"Mine": ["Kept", 0]}).merge([3, "Other"]),
        "taught": edited.refit(early, y).move(asked[1:2], "Kept"),
    }
    models = {name: (model, asked) for name, model in trees.items()}
    answers = make_survey(400).data
    passages = TopicTree(8, passages=True).fit(answers).move([answers[0], "very noisy."], "Mine")
    models["passages"] = passages, answers[::10]

    vectors = np.random.default_rng(0).normal(size=(700, 12)) + 4 * np.eye(12)[tickets.target]
    table = pd.DataFrame({"text": texts, "vector": vectors.tolist()})
    with_vectors = TopicTree(5).fit(table[:500]).partial_fit(table[500:], grow=True)
    models["vectors"] = with_vectors, table[::40].to_dict("list")

    words = TextVectorizer().fit(early)
    X, counts = words.transform(early), words.transform(asked).toarray().tolist()
    several = np.column_stack([tickets.target[:500] % n == 0 for n in (2, 3, 5)]).astype(int)
    several[100:] = -1
    models["unknown"] = TopicClassifier(unlabeled="", unknown="other").fit(X, y), counts
    models["several-labels"] = TopicClassifier(unlabeled=-1).fit(X, several), counts
    return models


def taxonomy_answers(model, asked):
    X = pd.DataFrame(asked) if isinstance(asked, dict) else asked
    found = {name: getattr(model, name)(X) for name in METHODS if hasattr(model, name)}
    found |= {name: getattr(model, name) for name in ATTRIBUTES if hasattr(model, name)}
    if isinstance(model, TopicTree):
        found["tag"] = model.tag(X).toarray()
    return {name: np.asarray(value).tolist() for name, value in found.items()}


if __name__ == "__main__":
    saved = {name: (*case, taxonomy_answers(*case)) for name, case in fitted_models().items()}
    with Path(__file__).with_name(f"format-{FORMAT_VERSION}-taxonomy.pkl").open("xb") as file:
        pickle.dump(saved, file, protocol=4)
