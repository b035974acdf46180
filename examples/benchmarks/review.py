"""What a review teaches a TopicTree, which rows teach most, and how well an audit holds.

A corpus's labels stand in for the reviewer. It keeps its 12 largest classes, or its groups if it
has over 40 classes. A tree of three quarters of the rows has a theme for each class, and is matched
to them one to one. Gains are in accuracy on the last quarter, which nothing has seen.
"""

import argparse
from typing import NamedTuple

import numpy as np
from corpora import load_texts
from scipy.optimize import linear_sum_assignment
from scipy.stats import binomtest
from sklearn.pipeline import make_pipeline
from tables import print_table

from sklearn_hmom import TextVectorizer, TopicClassifier, TopicTree, audit, suggest_documents

MOST_DOCUMENTS, MOST_CLASSES, N_ROUNDS = 4000, 12, 4
N_REVIEWED, N_AUDITED, N_AUDITS = (100, 400), 200, 10  # at most half the rows are reviewed


class Case(NamedTuple):
    tree: TopicTree
    texts: np.ndarray
    right: np.ndarray  # each text's right theme
    n_fitted: int

    def accuracy(self, names_of):
        return np.mean(names_of(self.texts[self.n_fitted :]) == self.right[self.n_fitted :])

    def reviews(self, rows):
        fitted = self.texts[: self.n_fitted]
        is_read = np.isin(np.arange(len(fitted)), rows[: len(fitted) // 2])
        is_read &= np.array([bool(text.strip()) for text in fitted])
        return fitted, np.where(is_read, self.right[: self.n_fitted], "")

    def gain(self, teach, rows):
        """`teach(tree, texts, y)` returns a function from texts to their themes."""
        taught = teach(self.tree, *self.reviews(rows))
        return self.accuracy(taught) - self.accuracy(naming(self.tree))


def make_case(corpus, seed):
    y = corpus.groups if corpus.y.max() >= 40 else corpus.y
    rows = np.flatnonzero(np.isin(y, np.argsort(-np.bincount(y), kind="stable")[:MOST_CLASSES]))
    rows = np.random.default_rng(seed).permutation(rows)
    texts, y, n = corpus.texts[rows], np.unique(y[rows], return_inverse=True)[1], len(rows) * 3 // 4
    tree = TopicTree(y.max() + 1, random_state=seed).fit(texts[:n])
    counts = np.zeros((y.max() + 1, tree.n_clusters_))
    np.add.at(counts, (y[:n], tree.labels_), 1)
    counts[:, tree.other_cluster_] = -1
    names = np.array([f"theme {label}" for label in range(y.max() + 1)], dtype=object)
    clusters = linear_sum_assignment(counts, maximize=True)[1].tolist()
    return Case(tree.rename(dict(zip(clusters, names, strict=True))), texts, names[y], n)


def naming(tree):
    return lambda texts: tree.cluster_names_[tree.predict(texts)]


def by_refit(tree, texts, y):
    return naming(tree.refit(texts, y))


def by_move(tree, texts, y):
    return naming(tree.move(texts, y))


def by_classifier(tree, texts, y):
    return make_pipeline(TextVectorizer(), TopicClassifier(unlabeled="")).fit(texts, y).predict


def teaching(case, seed):
    """Review random rows. They are shuffled, so those are the first."""
    ways = {"refit": by_refit, "move": by_move, "TopicClassifier": by_classifier}
    return {"Before": case.accuracy(naming(case.tree))} | {
        f"{way}, {n}": case.gain(teach, np.arange(n))
        for n in N_REVIEWED
        for way, teach in ways.items()
    }


def choosing(case, seed):
    """Review other rows than random ones, and refit."""
    tree, fitted = case.tree, case.texts[: case.n_fitted]
    n_most = min(max(N_REVIEWED), case.n_fitted // 2)
    orders = {
        "Suggested": suggest_documents(tree, fitted, n_most, random_state=seed),
        "Least certain": np.argsort(tree.transform(fitted).max(axis=1), kind="stable"),
    }
    gains = {
        f"{way}, {n}": case.gain(by_refit, rows[:n])
        for n in N_REVIEWED
        for way, rows in orders.items()
    }
    rows, n = np.arange(0), min(N_REVIEWED)
    for _ in range(N_ROUNDS):
        more = suggest_documents(tree, fitted, min(n, n_most - len(rows)), random_state=seed)
        tree = tree.refit(*case.reviews(rows := np.append(rows, more)))
    gain = case.accuracy(naming(tree)) - case.accuracy(naming(case.tree))
    return gains | {f"Suggested, {N_ROUNDS} rounds of {n}": gain}


def auditing(case, seed):
    """Audit random samples, against the truth on all rows. A sample's own interval is Wilson's."""
    tree, texts, right, _ = case
    names, sizes = np.unique(right, return_counts=True)
    truth, accuracy = sizes / len(right), np.mean(naming(tree)(texts) == right)
    rng, results = np.random.default_rng(seed), []
    for _ in range(N_AUDITS):
        is_read = rng.permutation(len(texts)) < N_AUDITED
        result = audit(tree, texts, np.where(is_read, right, ""))
        table = result.table.set_index("name").loc[names]
        found = [binomtest(int(np.sum(right[is_read] == name)), N_AUDITED) for name in names]
        widths = [np.ptp(each.proportion_ci(method="wilson")) for each in found]
        own = np.array([each.statistic for each in found])
        results.append(
            {
                "Shares covered": np.mean((table["low"] <= truth) & (truth <= table["high"])),
                "Accuracy covered": result.interval[0] <= accuracy <= result.interval[1],
                "Width / the sample's own": (table["high"] - table["low"]).mean() / np.mean(widths),
                "Error as coded": abs(table["share"] - truth).mean(),
                "of the sample": abs(own - truth).mean(),
                "of the estimate": abs(table["estimate"] - truth).mean(),
            }
        )
    return {title: np.mean([each[title] for each in results]) for title in results[0]}


def main():
    measures = {measure.__name__: measure for measure in (teaching, choosing, auditing)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="a folder of .jsonl.gz corpora")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--only", nargs="+", choices=measures, default=list(measures))
    args = parser.parse_args()
    corpora, seeds = list(load_texts(args.folder, MOST_DOCUMENTS)), range(args.seeds)
    cases = {each.name: [make_case(each, seed) for seed in seeds] for each in corpora}
    for name in args.only:
        means = {}
        for corpus, some in cases.items():
            runs = list(map(measures[name], some, seeds))
            means[corpus] = np.mean([list(run.values()) for run in runs], axis=0)
        print_table(name, list(runs[0]), means)


if __name__ == "__main__":
    main()
