"""Measure TopicClassifier with each of its steps switched off in turn."""

import argparse
import warnings
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
from classifier_uses import (
    MAX_DOCUMENTS,
    calibration,
    keyword_task,
    load_label_sets,
    micro_f1,
    rare_task,
)
from corpora import load_texts
from learning_curves import SEEDS, reveal
from sklearn.metrics import f1_score

from sklearn_hmom import TextVectorizer, TopicClassifier
from sklearn_hmom._labels import decider, features, multilabel, scope

leading_topics, fit_sharpness = features._leading_topics, decider.fit_sharpness


def ones(_, rows):
    return np.ones(rows.shape[0])


def linear_logits(scores, sharpness, boosts=1.0):
    return 6 * sharpness * scores + np.log(boosts)  # 6 keeps the usual sharpness about right


# Each variant replaces some constants or functions, given as (owner, name, value).
ONE_LABEL = {
    "The defaults": [],
    "with the first tree only": [(features, "TREE_SIZES", features.TREE_SIZES[:1])],
    "without topics": [(features, "TOPIC_VARIANCE", 1e-9)],
    "without the fourth root": [
        (features, "_leading_topics", lambda theta: leading_topics(theta**4))
    ],
    "with lone words at full idf": [
        (features, "LONE_WORD_IDF", 8.0),
        (features.Describer, "shares_a_word", lambda _, rows: ones(_, rows) > 0),
    ],
    "without self-training": [(decider, "SELF_TAUGHT_WEIGHT", 0)],
    "without class shares": [(decider, "MIN_SURPRISE", 1e9)],
    "with class shares always corrected": [(decider, "MIN_SURPRISE", 1e-9)],
    "with a fixed sharpness": [
        (decider, "fit_sharpness", lambda *_, short: np.exp(decider.USUAL_LOG_SHARPNESS))
    ],
    "with keywords setting the sharpness": [
        (decider, "fit_sharpness", lambda held_out, short: fit_sharpness(held_out, 0))
    ],
    "without asinh": [(decider, "_logits", linear_logits)],
    "without doubting single labels": [(decider, "guessed_share", lambda _: 0.0)],
    "without reach and familiarity": [(scope.Reach, "of", ones), (scope.Familiarity, "of", ones)],
}
SEVERAL_LABELS = {
    "The defaults": [],
    "with one ridge fit": [(multilabel, "RIDGES", [(0.7, 0.25)])],
    "without scaling by length": [(multilabel, "LENGTH_POWER", 0)],
    "with a threshold of 0.5": [(multilabel, "_best_threshold", lambda _: 0.5)],
}


def remembering(fit_trees):
    """Fit each corpus's trees once. A variant may leave out the last ones, but changes none."""
    fitted = {}

    def fit(counts, weights, sizes, seeds, n_jobs):
        if (key := (counts.shape, counts.nnz)) not in fitted:
            fitted[key] = fit_trees(counts, weights, sizes, seeds, n_jobs)
        shown, trees = fitted[key]
        return shown, trees[: len(sizes)]

    return fit


def by_variant(variants, measure):
    results = []
    with patch.object(features, "fit_trees", remembering(features.fit_trees)):
        for changes in variants.values():
            with ExitStack() as stack:
                for change in changes:
                    stack.enter_context(patch.object(*change))
                results.append(measure())
    return results


def one_label(corpus, X):
    y, model = corpus.groups, TopicClassifier(unlabeled=-1)
    with_words, keyword_labels, _ = keyword_task(corpus.texts, y)
    thinned, truth, even = rare_task(X, y)

    def learn(method, X, known):
        getattr(model, method)(X, known)
        return calibration(model, X[: len(y)], y, known[: len(y)])[:2]

    def measure():
        many = learn("fit", X, reveal(y, 20, 0))
        few = np.mean([learn("refit_labels", X, reveal(y, 2, seed)) for seed in SEEDS], axis=0)
        keywords = learn("fit", with_words, keyword_labels)
        found = model.fit(thinned, even).predict(thinned[even == -1])
        return *np.ravel(np.transpose([few, many, keywords])), f1_score(truth, found == 1)

    return by_variant(ONE_LABEL, measure)


def several_labels(X, Y):
    return by_variant(SEVERAL_LABELS, lambda: [micro_f1(X, Y, n)[0] for n in (5, 20)])


def print_means(variants, columns, by_corpus):
    print("\n| Variant |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for name, means in zip(variants, np.mean(by_corpus, axis=0), strict=True):
        print(f"| {name} |", " | ".join(f"{mean:.3f}" for mean in means), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="a folder of .jsonl.gz corpora")
    parser.add_argument("several", help="a folder of such corpora with several labels per document")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "Label")
    corpora = [
        (c, TextVectorizer().fit_transform(c.texts))
        for c in load_texts(arguments.folder, MAX_DOCUMENTS)
    ]
    columns = [
        f"{kind}, {labels}"
        for kind in ("Accuracy", "Calibration error")
        for labels in ("2", "20", "keywords")
    ]
    print_means(ONE_LABEL, [*columns, "Rare class, F1"], [one_label(*each) for each in corpora])
    results = [several_labels(X, Y) for _, X, Y in load_label_sets(arguments.several)]
    print_means(SEVERAL_LABELS, ["Micro F1, 5", "Micro F1, 20"], results)


if __name__ == "__main__":
    main()
