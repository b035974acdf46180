"""Time TopicClassifier: a round of labeling, and a fit in which every row has a label."""

import argparse
import resource
import sys
import time
from itertools import chain

import numpy as np
import peers
from sklearn.svm import LinearSVC

from sklearn_hmom import HierarchicalMoMClustering, TopicClassifier, suggest_documents
from sklearn_hmom.datasets import make_single_topic

N_CLASSES = 10


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def corpus(n_rows):
    """Planted topics that overlap, so that no classifier is always right."""
    planted = make_single_topic(
        n_rows,
        n_words=20_000,
        n_topics=N_CLASSES,
        document_length=30,
        topic_concentration=0.3,
        random_state=0,
    )
    return planted.data, planted.target


def time_the_loop(n_rows=20_000, n_labels=400):
    X, truth = corpus(n_rows)
    y = np.where(np.arange(n_rows) < n_labels, truth, -1)
    model = TopicClassifier(unlabeled=-1)
    yield f"`fit`, {n_rows:,} rows with {n_labels} labels", seconds(lambda: model.fit(X, y))

    def one_round():
        rows = suggest_documents(model.transform(X), 20, y=y, unlabeled=-1)
        y[rows] = truth[rows]
        model.refit_labels(X, y)

    rounds = [seconds(one_round) for _ in range(3)]
    yield "then `transform`, `suggest_documents` and `refit_labels`", np.median(rounds)


def time_a_full_fit(n_rows):
    X, y = corpus(n_rows)
    tree = HierarchicalMoMClustering(2 * N_CLASSES)
    yield f"`fit`, {n_rows:,} rows, all labeled", seconds(lambda: TopicClassifier().fit(X, y))
    yield f"the tree of {tree.n_clusters} leaves on those rows", seconds(lambda: tree.fit(X))
    # On text the dual solver is several times faster than the one LinearSVC would choose.
    svm = seconds(lambda: LinearSVC(dual=True).fit(peers.tfidf().fit_transform(X), y))
    yield "tf-idf + LinearSVC on those rows", svm


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    n_rows = parser.parse_args().rows
    print("| Task | Seconds |\n|---|---|")
    for task, duration in chain(time_the_loop(), time_a_full_fit(n_rows)):
        print(f"| {task} | {duration:.2f} |", flush=True)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"\nPeak memory: {peak / (1e9 if sys.platform == 'darwin' else 1e9 / 1024):.2f} GB")


if __name__ == "__main__":
    main()
