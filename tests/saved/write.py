"""Save one small model of every kind, with its answers, in the current format.

Run this once for each new format version. Files of earlier versions are never rewritten: they are
the proof that old models still open.
"""

import pickle
from pathlib import Path

import numpy as np

from sklearn_hmom import SIDIWO, HierarchicalMoMClustering, TopicLabelEstimator
from sklearn_hmom._utils.estimator import FORMAT_VERSION
from sklearn_hmom.datasets import make_single_topic


def fitted_models():
    """Return {name: (model, input to ask it about)}."""
    corpus = make_single_topic(80, n_words=16, n_topics=4, topic_concentration=1, random_state=0)
    X = np.pad(corpus.data.toarray(), [(0, 0), (1, 1)])
    new = np.random.default_rng(0).poisson(0.4, (12, X.shape[1]))
    tree = HierarchicalMoMClustering(4).fit(X)
    paper = HierarchicalMoMClustering(4, weighting="pooled", refine=False).fit(X)
    clusterers = {
        "tree": tree,
        "cut": tree.cut(2),
        "paper-tree": paper,
        "paper-cut": paper.cut(3),
        "fractions": HierarchicalMoMClustering(3).fit(X / 7),
        "flat": SIDIWO(4).fit(X),
        "paper-flat": SIDIWO(4, weighting="pooled", refine=False).fit(X),
        "lda": SIDIWO(3, alpha0=0.5).fit(X),
    }
    models = {name: (model, new) for name, model in clusterers.items()}
    y = np.array(["a", "b", "a", "?"])[corpus.target]
    for method in ("mle", "counts"):
        labeller = TopicLabelEstimator(method, null_label="?").fit(tree.transform(X), y)
        models[f"labels-{method}"] = labeller, tree.transform(new)
    return models


def answers(model, X):
    """Return everything public that a fitted model says, as plain lists."""
    methods = "predict", "predict_proba", "coverage", "transform", "score_samples"
    found = {name: getattr(model, name)(X) for name in methods if hasattr(model, name)}
    names = [name for name in dir(model) if name.endswith("_") and not name.startswith("_")]
    found |= {
        name: getattr(model, name) for name in names if name != "tree_" and hasattr(model, name)
    }
    if hasattr(model, "tree_"):
        taxonomy = model._model.taxonomy
        found |= {**vars(model.tree_), "linkage": model.to_linkage()}
        found |= {name: getattr(taxonomy, name) for name in ("ids", "next_id", "new_ids", "heirs")}
        found["names"] = model._model.node_names
    return {name: np.asarray(value).tolist() for name, value in found.items()}


def save(models, ask, suffix=""):
    saved = {name: (model, X.tolist(), ask(model, X)) for name, (model, X) in models.items()}
    with Path(__file__).with_name(f"format-{FORMAT_VERSION}{suffix}.pkl").open("xb") as file:
        pickle.dump(saved, file, protocol=4)


if __name__ == "__main__":
    save(fitted_models(), answers)
