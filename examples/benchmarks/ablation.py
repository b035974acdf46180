"""Mean NMI of the tree with each of its steps switched off in turn."""

import argparse
import warnings
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
from corpora import load_corpora, load_texts
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import normalized_mutual_info_score

from sklearn_hmom import HierarchicalMoMClustering, TextVectorizer
from sklearn_hmom._fit.options import Settings
from sklearn_hmom._numeric.judge import Judge
from sklearn_hmom._numeric.rows import reweighted


def random_leaves(cleaned, n_leaves, options):
    return np.random.default_rng(options.seed).integers(n_leaves, size=len(cleaned.block.weights))


def judge_with_self(words, smoothing, background, shares):
    return Judge(words, smoothing, background, 0 * shares)


def undamped(counts, weights, power):
    values = reweighted(counts, weights, power)
    return values, values.sum(axis=1) ** 2  # a damped row adds up to the root of its length


# A step is switched off by a stand-in for the function that does it.
RANDOM_START = {"_fit.search.moment_leaves": random_leaves}
NOT_LEFT_OUT = {"_refine.reassign.Judge": judge_with_self}
UNDAMPED = {"_refine.reassign.damped_singles": undamped}
LONE_WORDS = {"_refine.nuisances._shared_words": lambda sample: np.ones(sample.n_words, bool)}
NUISANCES = {
    "_refine.nuisances.discounted_weights": lambda block, _: block.weights,
    "_refine.nuisances.boilerplate_weights": lambda counts: np.ones(counts.shape[1]),
}

# Each variant has the estimator's parameters, changes to the tuned constants, and any stand-ins.
VARIANTS = {
    "The paper": ({"weighting": "pooled", "refine": False}, {}),
    "Balanced moments, no refinement": ({"refine": False}, {}),
    "The defaults": ({}, {}),
    "with a random start": ({}, {}, RANDOM_START),
    "with pooled moments": ({"weighting": "pooled"}, {}),
    "without two-way reassignment": ({}, {"n_split_passes": 0}),
    "without overgrowth and merging": (
        {},
        {"overgrowth": 1, "fine_overgrowth": 1, "short_start": 0},
    ),
    "without leaving the document out": ({}, {}, NOT_LEFT_OUT),
    "with light smoothing": ({}, {"odds_per_novelty": (3, 3)}),
    "without extra smoothing of large clusters at first": ({}, {"fine_size_power": 0.5}),
    "without a least overlap": ({}, {"min_confusion": 1e-9}),
    "without overlap in the merge cost": ({}, {"min_confusion": 1e9}),
    "without damping by length": ({}, {}, UNDAMPED),
    "without word weights": ({"word_weights": None}, {}),
    "with repeats counted in full": ({}, {"count_power": 1}),
    "with the words of one document": ({}, {}, LONE_WORDS),
    "with copies and footers in full": ({}, {}, NUISANCES),
    "without a cluster for misfits": ({}, {"misfit_share": 0}),
    "without the five smallest steps together": (
        {"weighting": "pooled"},
        {"fine_size_power": 0.5, "min_confusion": 1e-9, "count_power": 1, "misfit_share": 0},
    ),
}


def mean_nmi(corpora, seed, parameters, changes, stand_ins=None):
    scores = []
    for _, X, y, k in corpora:
        model = HierarchicalMoMClustering(k, random_state=seed, **parameters)
        model._settings = Settings(**changes)
        with ExitStack() as stack:
            for name, stand_in in (stand_ins or {}).items():
                stack.enter_context(patch(f"sklearn_hmom.{name}", stand_in))
            scores.append(normalized_mutual_info_score(y, model.fit_predict(X)))
    return np.mean(scores)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrices", help="a folder of .npz corpora")
    parser.add_argument("texts", help="a folder of .jsonl.gz corpora")
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    matrices = list(load_corpora(args.matrices))
    texts = [
        (c.name, TextVectorizer().fit_transform(c.texts), c.y, c.y.max() + 1)
        for c in load_texts(args.texts)
    ]
    warnings.simplefilter("ignore", ConvergenceWarning)

    print(
        "| Variant | Raw text | Range over seeds | Cleaned | Range over seeds |"
        + "\n|---"
        + "|---" * 4
        + "|"
    )
    for name, variant in VARIANTS.items():
        cells = []
        for corpora in (texts, matrices):
            nmi = [mean_nmi(corpora, seed, *variant) for seed in range(args.seeds)]
            cells += [f"{np.mean(nmi):.3f}", f"{min(nmi):.3f} to {max(nmi):.3f}"]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
