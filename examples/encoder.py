"""Cluster one-line summaries of SciPy's functions by their words and their meaning.

The meaning comes from the sentence encoder all-MiniLM-L6-v2.
Needs `pip install ".[encoder]"`. The first run downloads the model (90 MB) from Hugging Face.
"""

import re

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from sklearn_hmom import TopicTree, export_text
from sklearn_hmom.datasets import load_scipy_docs

# Most of their words are not in SciPy's docstrings.
QUESTIONS = [
    "Make a photo less blurry",
    "What are the odds of five heads in a row?",
    "Get rid of the hum in my recording",
]


def summary(docstring):
    """Return the first paragraph that is not a signature."""
    paragraphs = docstring.split("\n\n")
    return next((text for text in paragraphs if not re.match(r"[\w.]+\(", text)), "")


def main():
    docs = load_scipy_docs()
    texts, k = [summary(docstring) for docstring in docs.data], len(docs.target_names)
    encoder = "all-MiniLM-L6-v2"
    trees = {"Words": TopicTree(k), "Words and embeddings": TopicTree(k, encoder=encoder)}
    for name, tree in trees.items():
        clusters = tree.fit_predict(texts)
        print(f"{name}: NMI {normalized_mutual_info_score(docs.target, clusters):.2f}")
        for question, cluster in zip(QUESTIONS, tree.predict(QUESTIONS), strict=True):
            subpackage = docs.target_names[np.bincount(docs.target[clusters == cluster]).argmax()]
            print(f"  {question} -> {tree.cluster_names_[cluster]} (mostly {subpackage})")
    print(export_text(tree))


if __name__ == "__main__":
    main()
