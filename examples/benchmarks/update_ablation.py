"""Measure `partial_fit` with each of its steps switched off in turn.

usage: update_ablation.py {batches,themes} FOLDER    (see corpora.load_texts)
"""

import argparse
import copy
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import numpy as np
from corpora import load_texts
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import normalized_mutual_info_score as nmi
from sklearn.metrics.cluster import contingency_matrix

from sklearn_hmom import HierarchicalMoMClustering as Tree
from sklearn_hmom import TextVectorizer


def old_weights(_, old, block, unit, suggested):
    return np.where(old > 0, old, 1.0)


def unchanged(block, labels, *_):
    return labels


# A step is switched off by another value for its constant, or a stand-in for its function.
BATCHES = {
    "The defaults": {},
    "without learning word weights": {"update.StageUpdate._word_weights": old_weights},
    "without fading": {"update.LEAST_KEPT": 1.0},
    "without a floor on fading": {"update.LEAST_KEPT": 0.0},
    "without loosening": {"update.LOOSENED": np.inf},
    "without any reassignment": {"update.reassign_batch": unchanged},
}
THEMES = {
    "The defaults": {},
    "without learning word weights": BATCHES["without learning word weights"],
    "without memory": {"themes.MAX_RECENT": 1e-9},
    "without EM": {"themes.N_EM_STEPS": 0},
    "with one round": {"themes.N_ROUNDS": 1},
    "without drift": {"themes.DRIFT": 1.0},
    "without doubling": {"themes.MIN_RISE": 1.0},
    "without shared clusters": {"themes.UNRELATED": 0.3},
    "with new centers in full": {"update.NEW_CENTER": 1.0},
}


@contextmanager
def switched(changes):
    with ExitStack() as stack:
        for name, value in changes.items():
            stack.enter_context(patch(f"sklearn_hmom._update.{name}", value))
        yield


def print_rows(variants, columns, measure, cases):
    print("| Variant |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for name, changes in variants.items():
        with switched(changes):
            means = np.mean([measure(*case) for case in cases], axis=0)
        cells = (f"{mean:.{n}f}" for mean, n in zip(means, columns.values(), strict=True))
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


def counted(texts, first, later):
    """Return the counts of the first texts, and of each batch as the vectorizer learns it."""
    vectorizer = TextVectorizer()
    X = vectorizer.fit_transform(texts[first])
    batches = [vectorizer.partial_fit(texts[rows]).transform(texts[rows]) for rows in later]
    return X, batches, vectorizer.transform(texts[np.concatenate(later)])


def batch_cases(folder, n_seeds):
    """Fit on a fifth of each corpus. The rest is four batches."""
    for corpus in load_texts(folder, 10_000):
        for seed in range(n_seeds):
            rows = np.random.default_rng(seed).permutation(len(corpus.y))
            first, *later = np.array_split(rows, 5)
            X, batches, whole = counted(corpus.texts, first, later)
            y = corpus.groups[np.concatenate(later)]
            yield Tree(corpus.groups.max() + 1).fit(X), X, batches, whole, y


def measure_batches(fitted, first, batches, X, y):
    """Return the NMI of the batches, and the share of the first documents that stay."""
    model = copy.deepcopy(fitted)
    for batch in batches:
        model.partial_fit(batch)
    first = first.copy()
    first.resize(first.shape[0], X.shape[1])
    return nmi(y, model.predict(X)), np.mean(model.predict(first) == fitted.labels_)


def theme_cases(folder, n_seeds):
    """Of up to 24 classes, a third is missing from the fitted half."""
    for corpus in load_texts(folder, 10_000):
        y, large = corpus.y, np.flatnonzero(np.bincount(corpus.y) >= 60)
        for seed in range(n_seeds if len(large) >= 9 else 0):
            classes = np.random.default_rng(seed).permutation(large)[:24]
            new, old = np.split(classes, [len(classes) // 3])
            is_old, is_late = np.isin(y, old), np.arange(len(y)) % 2 == 1
            first, quiet = np.flatnonzero(is_old & ~is_late), np.flatnonzero(is_old & is_late)
            later = np.union1d(quiet, np.flatnonzero(np.isin(y, new)))
            arrivals = [later], np.array_split(later, 10), np.array_split(quiet, 10)
            streams = [counted(corpus.texts, first, rows) for rows in arrivals]
            yield Tree(len(old)).fit(streams[0][0]), streams, y[later], new


def grown(fitted, batches):
    model = copy.deepcopy(fitted)
    for batch in batches:
        model.partial_fit(batch, grow=True)
    return model


def measure_themes(fitted, streams, y, new):
    """A class is found if it and some cluster are over half of each other."""
    scores = []
    for _, batches, X in streams[:2]:
        table = contingency_matrix(y, grown(fitted, batches).predict(X))
        is_own = 2 * table > np.maximum.outer(table.sum(axis=1), table.sum(axis=0))
        owners = np.unique(y)[is_own.any(axis=1)]
        matched = table[linear_sum_assignment(table, maximize=True)]
        scores += [np.isin(new, owners).mean(), matched.sum() / len(y)]
    return *scores, grown(fitted, streams[2][1]).n_clusters_ - fitted.n_clusters_


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["batches", "themes"])
    parser.add_argument("folder")
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    if args.table == "batches":
        cases = list(batch_cases(args.folder, args.seeds))
        print_rows(BATCHES, {"NMI": 3, "Kept": 3}, measure_batches, cases)
    else:
        columns = {"Found, 1": 2, "Accuracy, 1": 3, "Found, 10": 2, "Accuracy, 10": 3, "False": 2}
        print_rows(THEMES, columns, measure_themes, list(theme_cases(args.folder, args.seeds)))
