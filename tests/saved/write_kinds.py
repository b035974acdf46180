"""Save the kinds of model that the other three scripts leave out.

Run this from the `tests` folder, as `python -m saved.write_kinds`, once for each new format
version.
"""

import copy
import pickle
from pathlib import Path

import numpy as np
from saved.write_pipelines import pipeline_answers
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import FunctionTransformer

from sklearn_hmom import (
    SIDIWO,
    HierarchicalMoMClustering,
    LandmarkVectorizer,
    TextVectorizer,
    TopicClassifier,
)
from sklearn_hmom._utils.estimator import FORMAT_VERSION
from sklearn_hmom.datasets import make_single_topic


def on_counts():
    X = make_single_topic(300, n_words=30, n_topics=5, topic_concentration=1, random_state=0).data
    weights = np.arange(30) % 3 / 2
    paper = HierarchicalMoMClustering(4, refine=False).fit(X)
    weighted = HierarchicalMoMClustering(3, refine=False, word_weights=weights).fit(X)
    tree = HierarchicalMoMClustering(4).fit(X, sample_weight=np.arange(300) % 4)
    # Short documents from overlapping topics, whose counts EM corrects.
    short = make_single_topic(
        6000, n_words=30, n_topics=2, document_length=10, topic_concentration=5, random_state=0
    )
    corrected = HierarchicalMoMClustering(2).fit(short.data)
    some_labels = np.where(np.arange(6000) < 3500, short.target, -1)
    models = {
        "paper-split": paper.split(0, X).drop(1, X),
        "weighted-paper-split": weighted.split(0, X).merge([1, 2]),
        "weighted-paper-flat": SIDIWO(3, refine=False, word_weights=weights).fit(X),
        "weighted-mixed-flat": SIDIWO(3, alpha0=1.0, word_weights=weights).fit(X),
        "paper-mixed": HierarchicalMoMClustering(4, alpha0=1.0, refine=False).fit(X).cut(3),
        "dropped": tree.drop(1, X),
        "merged": tree.merge([0, 3]),
        "merged-updated": tree.merge([0, 3]).partial_fit(X[::2]),
        "corrected": corrected,
        "corrected-updated": copy.deepcopy(corrected).partial_fit(short.data[:500]),
        "tfidf-classifier": TopicClassifier().fit(
            TfidfTransformer().fit_transform(X), tree.labels_.astype(str)
        ),
        "one-class": TopicClassifier().fit(X[:40], ["only"] * 40),
        "many-labels": TopicClassifier(unlabeled=-1).fit(
            short.data + X[np.arange(6000) % 300].sign(), some_labels
        ),
    }
    asked = np.vstack([X[:15].toarray(), np.zeros(30)]).tolist()
    return {name: ([None, model], asked) for name, model in models.items()}


def vectorizers():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(130, 24)) + 4 * np.eye(24)[rng.integers(3, size=130)]
    themes = ["the goal team match coach", "the bread flour oven 退款", "the train seat délai"]
    texts = [" ".join(rng.choice(themes[row % 3].split(), 6)) + " the" for row in range(70)]
    words = TextVectorizer(max_df=0.9, ngram_range=(1, 2), stop_words=["coach"], binary=True)
    cases = {"directions": (LandmarkVectorizer(), vectors.tolist()), "phrases": (words, texts)}
    for name, (vectorizer, data) in cases.items():
        model = HierarchicalMoMClustering(3).fit(vectorizer.fit_transform(data[:-10]))
        yield name, ([vectorizer, model], data[-10:])


def kind_answers(steps, asked):
    vectorizer, model = steps
    return pipeline_answers([vectorizer or FunctionTransformer(), model], asked)


if __name__ == "__main__":
    cases = on_counts() | dict(vectorizers())
    saved = {name: (*case, kind_answers(*case)) for name, case in cases.items()}
    with Path(__file__).with_name(f"format-{FORMAT_VERSION}-kinds.pkl").open("xb") as file:
        pickle.dump(saved, file, protocol=4)
