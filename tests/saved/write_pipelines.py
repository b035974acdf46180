"""Save the vectorizers, the classifier, and trees that were edited, updated or mixed.

Run this from the `tests` folder, as `python -m saved.write_pipelines`, once for each new format
version. The steps are kept in lists, since a Pipeline's own format is scikit-learn's.
"""

import pickle
from pathlib import Path

import numpy as np
from saved.write import answers
from scipy import sparse

from sklearn_hmom import (
    HierarchicalMoMClustering,
    LandmarkVectorizer,
    TextVectorizer,
    TopicClassifier,
)
from sklearn_hmom._utils.estimator import FORMAT_VERSION
from sklearn_hmom.datasets import load_scipy_docs


def fitted_steps():
    """Return {name: ([vectorizer, model], input to ask them about)}."""
    docs = load_scipy_docs()
    texts = np.array([" ".join(text.split()[:15]) for text in docs.data], dtype=object)
    is_late = (np.arange(len(texts)) % 2 == 1) | (docs.target == 3)
    early, y, late = texts[~is_late], docs.target[~is_late], texts[is_late]
    asked = [*texts[::60], "", "Filtre passe-bas, 低通滤波器, <b>don't</b>"]

    words = TextVectorizer().fit(early)
    X = words.transform(early)
    tree = HierarchicalMoMClustering(6).fit(X)
    edited = tree.split(0, X, n_clusters=3).merge([1, 7]).drop(2, X)
    edited = edited.rename({0: "first"}, nodes={0: "all"})
    more_words = TextVectorizer().fit(early).partial_fit(late)
    updated = pickle.loads(pickle.dumps(edited)).partial_fit(more_words.transform(late), grow=True)
    weights = np.arange(X.shape[1]) % 3 / 2
    models = {
        "edited": edited,
        "edited-cut": edited.cut(3),
        "mixed": HierarchicalMoMClustering(4, alpha0=1.0).fit(X).merge([0, 3]),
        "weighted-paper": HierarchicalMoMClustering(3, refine=False, word_weights=weights).fit(X),
        "classifier": TopicClassifier(unlabeled=-1).fit(X, np.where(np.arange(len(y)) % 5, -1, y)),
    }
    steps = {name: ([words, model], asked) for name, model in models.items()}

    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(220, 8)) + 4 * np.eye(8)[rng.integers(3, size=220)]
    landmarks = LandmarkVectorizer().fit(vectors[:200])
    on_vectors = HierarchicalMoMClustering(3).fit(landmarks.transform(vectors[:200]))
    return steps | {
        "updated": ([more_words, updated], asked),
        "landmarks": ([landmarks, on_vectors], vectors[200:].tolist()),
    }


def pipeline_answers(steps, asked):
    """Return the counts that the vectorizer gives, and all that the model says of them."""
    vectorizer, model = steps
    X = sparse.csr_array(vectorizer.transform(asked))
    found = answers(model, X) | {"counts": [X.data.tolist(), X.indices.tolist()]}
    if hasattr(model, "outlier_scores"):
        found["outlier_scores"] = model.outlier_scores(X).tolist()
    return {
        name: value for name, value in found.items() if name not in ("clusterer_", "components_")
    }


if __name__ == "__main__":
    saved = {name: (*case, pipeline_answers(*case)) for name, case in fitted_steps().items()}
    with Path(__file__).with_name(f"format-{FORMAT_VERSION}-pipelines.pkl").open("xb") as file:
        pickle.dump(saved, file, protocol=4)
