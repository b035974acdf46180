"""Compare TopicClassifier with other classifiers as the number of labels grows."""

import argparse
import warnings

import matplotlib.pyplot as plt
import numpy as np
import peers
from corpora import load_texts
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from tables import print_table

from sklearn_hmom import TextVectorizer, TopicClassifier, TopicLabelEstimator

LABELS_PER_CLASS = 2, 5, 10, 20, 40, 80
SEEDS = range(2)
MAX_DOCUMENTS = 10_000


def supervised(model, features):
    return lambda y: model.fit(features[y != -1], y[y != -1]).predict(features)


def self_training(model, features):
    """Refit with the surer half of each class's unlabeled rows, which beats a fixed threshold."""

    def classify(y):
        predicted = supervised(model, features)(y)
        confidence, taught = model.predict_proba(features).max(axis=1), y.copy()
        for label in np.unique(predicted[y == -1]):
            rows = np.flatnonzero((predicted == label) & (y == -1))
            taught[rows[confidence[rows] >= np.median(confidence[rows])]] = label
        return supervised(model, features)(taught)

    return classify


def contenders(X, classifier):
    """Name functions from partial labels, with -1 for none, to a label for every row."""
    frequencies = X.getnnz(axis=0)
    cleaned = X[:, (frequencies > 1) & (frequencies <= 0.1 * X.shape[0])]
    lsa = peers.lsa().fit_transform(peers.tfidf().fit_transform(cleaned))
    logistic = LogisticRegression(C=10, class_weight="balanced", max_iter=1000)
    svm = LinearSVC(class_weight="balanced")
    return {
        "TopicClassifier": lambda y: classifier.refit_labels(X, y).predict(X),
        "tf-idf + LinearSVC": supervised(svm, peers.tfidf().fit_transform(X)),
        "LSA + logistic": supervised(logistic, lsa),
        "LSA + self-training": self_training(logistic, lsa),
        "tree + TopicLabelEstimator": supervised(TopicLabelEstimator(), classifier.transform(X)),
    }


def reveal(y, labels_per_class, seed):
    """Keep the labels of some random rows, and put -1 for the others."""
    n_labels = labels_per_class * (y.max() + 1)
    rows, known = np.random.default_rng(seed).choice(len(y), n_labels, False), np.full(len(y), -1)
    known[rows] = y[rows]
    return known


def measure(corpus):
    """Return each contender's accuracy on the unlabeled rows, at each number of labels."""
    X, y = TextVectorizer().fit_transform(corpus.texts), corpus.groups
    # Topics depend on the labels through their number of classes alone, so they are fitted once.
    classifiers = contenders(X, TopicClassifier(unlabeled=-1).fit(X, reveal(y, 20, 0)))
    draws = [[reveal(y, size, seed) for seed in SEEDS] for size in LABELS_PER_CLASS]
    return {
        name: [np.mean([(classify(d) == y)[d == -1].mean() for d in each]) for each in draws]
        for name, classify in classifiers.items()
    }


def plot(results, path):
    figure, ax = plt.subplots(figsize=(6.4, 4), layout="constrained")
    for name, marker in zip(next(iter(results.values())), "os^vD", strict=True):
        means = np.mean([curves[name] for curves in results.values()], axis=0)
        ax.plot(LABELS_PER_CLASS, means, marker=marker, label=name)
    ax.set(
        xscale="log", xlabel="Labels per class", ylabel=f"Accuracy, mean of {len(results)} corpora"
    )
    ax.set_xticks(LABELS_PER_CLASS, LABELS_PER_CLASS)
    ax.minorticks_off()
    ax.grid(alpha=0.3)
    ax.legend()
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="a folder of .jsonl.gz corpora")
    parser.add_argument("--plot", default="learning_curves.png", help="where to save the plot")
    arguments = parser.parse_args()
    # With so few rows per class, scikit-learn suspects the labels of being a regression target.
    warnings.filterwarnings("ignore", "The number of unique classes")
    warnings.filterwarnings("ignore", "Labeled rows of class")
    results = {
        f"{corpus.name} ({corpus.groups.max() + 1})": measure(corpus)
        for corpus in load_texts(arguments.folder, MAX_DOCUMENTS)
        if max(LABELS_PER_CLASS) * (corpus.groups.max() + 1) < 0.8 * len(corpus.texts)
    }
    names = list(next(iter(results.values())))
    for size in 5, 20, 80:
        at = LABELS_PER_CLASS.index(size)
        rows = {corpus: [curves[name][at] for name in names] for corpus, curves in results.items()}
        print_table(f"Corpus (classes), {size} labels per class", names, rows)
    plot(results, arguments.plot)


if __name__ == "__main__":
    main()
