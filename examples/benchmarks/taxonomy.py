"""Accuracy of TopicTree when it is told some of the themes, or corrected.

Accuracy is the share of documents in their class's cluster, under the best one-to-one matching.
"""

import argparse
import time

import numpy as np
from corpora import load_texts
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix
from tables import print_table

from sklearn_hmom import TopicTree

MOST_DOCUMENTS, N_EXAMPLES, N_CORRECTIONS = 10_000, 10, 5  # the last two are per class


def accuracy(y, clusters):
    table = contingency_matrix(y, clusters)
    return table[linear_sum_assignment(table, maximize=True)].sum() / len(y)


def with_examples(y, classes, rng):
    """Return labels for a few rows of these classes, at most half of each, and -1 elsewhere."""
    known = np.full(len(y), -1)
    for rows in (rng.permutation(np.flatnonzero(y == label)) for label in classes):
        examples = rows[: min(N_EXAMPLES, len(rows) // 2)]
        known[examples] = y[examples]
    return known


def guided(texts, y, k, seed):
    """Every accuracy is on the rows that were not shown to the tree."""
    rng, start = np.random.default_rng(seed), time.process_time()
    plain = TopicTree(k, other=None, random_state=seed).fit(texts)
    plain_seconds, row = time.process_time() - start, {"Unguided": accuracy(y, plain.labels_)}

    wrong = {}  # each class's cluster, and some of its rows that are elsewhere
    for label, cluster in zip(
        *linear_sum_assignment(contingency_matrix(y, plain.labels_), maximize=True), strict=True
    ):
        strays = np.flatnonzero((y == label) & (plain.labels_ != cluster))
        wrong |= {texts[row]: cluster for row in rng.permutation(strays)[:N_CORRECTIONS]}
    others = np.array([text not in wrong for text in texts])
    moved = plain.move(list(wrong), list(wrong.values())).predict(texts)
    gain = accuracy(y[others], moved[others]) - accuracy(y[others], plain.labels_[others])

    for title, n_known in {"Half the themes known": k // 2, "All known": k}.items():
        known, start = with_examples(y, rng.permutation(k)[:n_known], rng), time.process_time()
        labels = TopicTree(k, other=None, guided=True, random_state=seed).fit(texts, known).labels_
        seconds, row[title] = time.process_time() - start, accuracy(y[known < 0], labels[known < 0])
    return row | {"Time / unguided": seconds / plain_seconds, "Gain from move": gain}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="a folder of .jsonl.gz corpora")
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    means = {}
    for name, texts, y, *_ in load_texts(args.folder, MOST_DOCUMENTS):
        runs = [guided(texts, y, y.max() + 1, seed) for seed in range(args.seeds)]
        means[name] = np.mean([list(run.values()) for run in runs], axis=0)
    print_table("Accuracy", list(runs[0]), means)


if __name__ == "__main__":
    main()
