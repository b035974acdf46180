"""Measure TopicClassifier's confidence, and its use with keywords, suggestions and a rare class."""

import argparse
import warnings

import numpy as np
import peers
from corpora import load_texts
from learning_curves import MAX_DOCUMENTS, SEEDS, reveal
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from tables import print_table

from sklearn_hmom import TextVectorizer, TopicClassifier, suggest_documents, with_keywords

RARE_CLASS, RARE_SHARE, EVEN_LABELS = 1, 0.01, 20


def calibration(model, X, y, known):
    """Return the calibration error, the share of rows above 0.9, and of those also right."""
    chances = model.predict_proba(X[known == -1])
    confidence, is_right = (
        chances.max(axis=1),
        model.classes_[chances.argmax(axis=1)] == y[known == -1],
    )
    tenths = np.array_split(np.argsort(confidence), 10)
    error = np.mean([abs(confidence[rows].mean() - is_right[rows].mean()) for rows in tenths])
    return error, np.mean(confidence > 0.9), np.mean(is_right & (confidence > 0.9))


def confidence(model, X, y, labels_per_class):
    draws = [reveal(y, labels_per_class, seed) for seed in SEEDS]
    return np.mean([calibration(model.refit_labels(X, d), X, y, d) for d in draws], axis=0)


def loop(model, X, y):
    """Return the accuracy from 5 labels per class: random, and suggested in five rounds."""
    known, theta = np.full(len(y), -1), model.transform(X)
    for _ in range(5):
        rows = suggest_documents(theta, y.max() + 1, y=known, unlabeled=-1)
        known[rows] = y[rows]
    draws = [*(reveal(y, 5, seed) for seed in SEEDS), known]
    scores = [model.refit_labels(X, d).score(X[d == -1], y[d == -1]) for d in draws]
    return np.mean(scores[:-1]), scores[-1]


def keywords(texts, y):
    """Return the accuracy from three words per class, the peer's, and the calibration error."""
    counter = TextVectorizer(binary=True, min_df=5)
    X = counter.fit_transform(texts)
    inside = np.array([np.ravel(X[y == label].sum(axis=0)) for label in range(y.max() + 1)])
    best = np.argsort(-(inside**3.0) / inside.sum(axis=0) ** 2.0, axis=1, kind="stable")[:, :3]
    by_class = dict(enumerate(counter.get_feature_names_out()[best].tolist()))
    pipe = make_pipeline(TextVectorizer(), TopicClassifier(unlabeled=-1))
    pipe.fit(*with_keywords(texts, by_class))

    hits = np.column_stack([X[:, columns].getnnz(axis=1) for columns in best])
    counts, is_hit = pipe[0].transform(texts), hits.any(axis=1)
    tfidf = peers.tfidf().fit_transform(counts)
    peer = LinearSVC(class_weight="balanced").fit(tfidf[is_hit], hits[is_hit].argmax(axis=1))
    error, *_ = calibration(pipe[-1], counts, y, np.full(len(y), -1))
    return pipe[-1].score(counts, y), peer.score(tfidf, y), error


def rare_class(X, y):
    """Thin one class, label all classes alike, and return its F1 and predicted / true size."""
    by_class = [np.flatnonzero(y == label) for label in range(y.max() + 1)]
    n_rare = EVEN_LABELS + int(RARE_SHARE * np.sum(y != RARE_CLASS))
    known = np.full(len(y), -1)
    for label, rows in enumerate(by_class):
        known[rows[:EVEN_LABELS]] = label
    kept = np.setdiff1d(np.arange(len(y)), by_class[RARE_CLASS][n_rare:])
    X, y, known = X[kept], y[kept], known[kept]
    tfidf, is_open = peers.tfidf().fit_transform(X), known == -1
    ours = TopicClassifier(unlabeled=-1).fit(X, known).predict(X[is_open]) == RARE_CLASS
    peer = LinearSVC().fit(tfidf[~is_open], y[~is_open]).predict(tfidf[is_open]) == RARE_CLASS
    truth = y[is_open] == RARE_CLASS
    return *(f1_score(truth, p) for p in (ours, peer)), *(
        p.sum() / truth.sum() for p in (ours, peer)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="a folder of .jsonl.gz corpora")
    warnings.filterwarnings("ignore", "Labeled rows of class")
    sure, starts, rare = [], {}, {}
    for corpus in load_texts(parser.parse_args().folder, MAX_DOCUMENTS):
        X, y = TextVectorizer().fit_transform(corpus.texts), corpus.groups
        model = TopicClassifier(unlabeled=-1).fit(X, reveal(y, 20, 0))
        sure.append([confidence(model, X, y, n) for n in (2, 5, 20, 80)])
        starts[corpus.name] = *keywords(corpus.texts, y), *loop(model, X, y)
        rare[corpus.name] = rare_class(X, y)

    print("| Labels per class | Calibration error | Rows above 0.9 | Right among those |")
    print("|---|---|---|---|")
    for n, (error, share, right) in zip((2, 5, 20, 80), np.mean(sure, axis=0), strict=True):
        print(f"| {n} | {error:.3f} | {share:.0%} | {right / share:.0%} |")
    columns = "Keywords", "Matching + LinearSVC", "Calibration error, keywords"
    print_table("Corpus", [*columns, "5 random labels", "5 suggested labels"], starts)
    columns = "F1", "F1, LinearSVC", "Predicted / true size", "The same, LinearSVC"
    print_table("Corpus", columns, rare, decimals=2)


if __name__ == "__main__":
    main()
