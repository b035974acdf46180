"""Measure TopicClassifier's confidence, and each of the uses that the guide describes."""

import argparse
import gzip
import json
import warnings
from pathlib import Path

import numpy as np
import peers
from corpora import load_texts
from learning_curves import SEEDS, reveal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC
from tables import print_table

from sklearn_hmom import TextVectorizer, TopicClassifier, suggest_documents, with_keywords

MAX_DOCUMENTS = 3000
LABELS_PER_CLASS = 2, 5, 20
RARE_CLASS, RARE_SHARE, EVEN_LABELS = 1, 0.01, 20
STARTS = "Keywords", "Peer", "5 random labels", "5 suggested", "Rare class, F1", "Peer"
UNKNOWN = "AUC", "Peer", "Open accuracy", "Sure", "Suggested", "Kept"
LATER = "Ordinary texts", "Absent classes", "Other corpora"


def calibration(model, X, y, known):
    """Return accuracy, calibration error, the share of rows above 0.9, and of those also right."""
    chances = model.predict_proba(X[known == -1])
    confidence = chances.max(axis=1)
    is_right = model.classes_[chances.argmax(axis=1)] == y[known == -1]
    tenths = np.array_split(np.argsort(confidence), 10)
    error = np.mean([abs(confidence[rows].mean() - is_right[rows].mean()) for rows in tenths])
    return is_right.mean(), error, np.mean(confidence > 0.9), np.mean(is_right & (confidence > 0.9))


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


def keyword_task(texts, y):
    """Add each class's three most telling words. Return counts, labels, and the texts' matches."""
    counter = TextVectorizer(binary=True, min_df=5)
    X = counter.fit_transform(texts)
    inside = np.array([np.ravel(X[y == label].sum(axis=0)) for label in range(y.max() + 1)])
    best = np.argsort(-(inside**3.0) / inside.sum(axis=0) ** 2.0, axis=1, kind="stable")[:, :3]
    texts, labels = with_keywords(
        texts, dict(enumerate(counter.get_feature_names_out()[best].tolist()))
    )
    hits = np.column_stack([X[:, columns].getnnz(axis=1) for columns in best])
    return TextVectorizer().fit_transform(texts), labels, hits


def keywords(texts, y):
    """Return the accuracy from three words per class, and that of matching them and an SVM."""
    X, labels, hits = keyword_task(texts, y)
    model, X = TopicClassifier(unlabeled=-1).fit(X, labels), X[: len(y)]
    tfidf, is_hit = peers.tfidf().fit_transform(X), hits.any(axis=1)
    peer = LinearSVC(class_weight="balanced").fit(tfidf[is_hit], hits[is_hit].argmax(axis=1))
    return model.score(X, y), peer.score(tfidf, y)


def rare_task(X, y):
    """Thin one class and label all alike. Return counts, which open rows are rare, and labels."""
    by_class = [np.flatnonzero(y == label) for label in range(y.max() + 1)]
    n_rare = EVEN_LABELS + int(RARE_SHARE * np.sum(y != RARE_CLASS))
    known = np.full(len(y), -1)
    for label, rows in enumerate(by_class):
        known[rows[:EVEN_LABELS]] = label
    kept = np.setdiff1d(np.arange(len(y)), by_class[RARE_CLASS][n_rare:])
    return X[kept], y[kept][known[kept] == -1] == RARE_CLASS, known[kept]


def rare_class(X, y):
    """Return the rare class's F1, and the peer's."""
    X, truth, known = rare_task(X, y)
    tfidf, is_open = peers.tfidf().fit_transform(X), known == -1
    ours = TopicClassifier(unlabeled=-1).fit(X, known).predict(X[is_open])
    peer = LinearSVC().fit(tfidf[~is_open], known[~is_open]).predict(tfidf[is_open])
    return [f1_score(truth, predicted == RARE_CLASS) for predicted in (ours, peer)]


def some_classes(y, share, seed):
    """Keep ten labels for each of a share of the classes, and put -1 for all other rows."""
    rng, known = np.random.default_rng(seed), np.full(len(y), -1)
    for label in rng.permutation(y.max() + 1)[: round(share * (y.max() + 1))]:
        rows = np.flatnonzero(y == label)
        known[rng.permutation(rows)[: min(10, len(rows) // 2)]] = label
    return known


def open_scores(model, X, y, known):
    """Return the AUC of unknown, and the mean of the accuracies on known and unknown rows."""
    chances, truth = model.predict_proba(X[known == -1]), y[known == -1]
    is_new, predicted = ~np.isin(truth, known), model.classes_[chances.argmax(axis=1)]
    accuracies = np.mean(predicted[is_new] == -2), np.mean((predicted == truth)[~is_new])
    return roc_auc_score(is_new, chances[:, 0]), np.mean(accuracies)


def unknown_classes(X, y):
    """Return the columns of UNKNOWN, with half the classes labeled and with all of them."""
    draws, tfidf = [some_classes(y, 0.5, seed) for seed in SEEDS], peers.tfidf().fit_transform(X)
    wary, rows = TopicClassifier(unlabeled=-1, unknown=-2).fit(X, draws[0]), []
    plain = TopicClassifier(unlabeled=-1).fit(X, draws[0])
    for known in draws:
        is_open, is_new = known == -1, ~np.isin(y, known)
        peer = LogisticRegression(C=10).fit(tfidf[~is_open], known[~is_open])
        doubts = 1 - peer.predict_proba(tfidf[is_open]).max(axis=1)
        auc, accuracy = open_scores(wary.refit_labels(X, known), X, y, known)
        is_sure = plain.refit_labels(X, known).predict_proba(X[is_new]).max(axis=1) >= 0.9
        first = suggest_documents(wary.transform(X), 10, y=known, unlabeled=-1)
        rows.append(
            (
                auc,
                roc_auc_score(is_new[is_open], doubts),
                accuracy,
                is_sure.mean(),
                is_new[first].mean(),
            )
        )
    known = some_classes(y, 1, 0)
    scores = [m.fit(X, known).score(X[known == -1], y[known == -1]) for m in (wary, plain)]
    return *np.mean(rows, axis=0), scores[0] / scores[1]


def later_texts(corpus, corpora):
    """Return the shares called unknown, after a fit to three quarters of half the classes."""
    texts, y, shares = corpus.texts, corpus.groups, []
    foreign = np.concatenate([other.texts[:50] for other in corpora if other is not corpus])
    is_early = np.arange(len(y)) % 4 > 0
    for seed in SEEDS:
        known = some_classes(y[is_early], 0.5, seed)
        is_present = np.isin(y, known)
        pipe = make_pipeline(TextVectorizer(), TopicClassifier(unlabeled=-1, unknown=-2))
        pipe.fit(texts[is_early & is_present], known[is_present[is_early]])
        later = texts[~is_early & is_present], texts[~is_present], foreign
        shares.append([np.mean(pipe.predict(some) == -2) for some in later])
    return np.mean(shares, axis=0)


def load_label_sets(folder):
    """Yield (name, counts, indicator) for each NAME.jsonl.gz, with lines of {"text", "labels"}."""
    for path in sorted(Path(folder).glob("*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            records = [json.loads(line) for line in lines]
        X = TextVectorizer().fit_transform([record["text"] for record in records])
        Y = MultiLabelBinarizer().fit_transform([record["labels"] for record in records])
        yield path.name.split(".")[0], X, Y


def micro_f1(X, Y, rows_per_label):
    """Return the micro F1, and that of an SVM which gives every row at least its best label."""
    tfidf, scores = peers.tfidf().fit_transform(X), []
    for seed in SEEDS:
        order = np.random.default_rng(seed).permutation(len(Y))
        rows, rest = np.split(order, [rows_per_label * Y.shape[1]])
        known = np.full_like(Y, -1)
        known[rows] = Y[rows]
        ours = TopicClassifier(unlabeled=-1).fit(X, known).predict(X[rest])
        peer = OneVsRestClassifier(LinearSVC(class_weight="balanced")).fit(tfidf[rows], Y[rows])
        margins = peer.decision_function(tfidf[rest])
        theirs = (margins > 0) | (margins == margins.max(axis=1, keepdims=True))
        scores.append([f1_score(Y[rest], found, average="micro") for found in (ours, theirs)])
    return np.mean(scores, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="a folder of .jsonl.gz corpora")
    parser.add_argument("several", help="a folder of such corpora with several labels per document")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "Label|The number of unique classes")
    sure, starts, unknown = [], {}, {}
    corpora = list(load_texts(arguments.folder, MAX_DOCUMENTS))
    for corpus in corpora:
        X, y = TextVectorizer().fit_transform(corpus.texts), corpus.groups
        model = TopicClassifier(unlabeled=-1).fit(X, reveal(y, 20, 0))
        sure.append([confidence(model, X, y, n) for n in LABELS_PER_CLASS])
        starts[corpus.name] = *keywords(corpus.texts, y), *loop(model, X, y), *rare_class(X, y)
        unknown[corpus.name] = unknown_classes(X, y)

    print("| Labels per class | Calibration error | Rows above 0.9 | Right among those |")
    print("|---|---|---|---|")
    for n, (_, error, share, right) in zip(LABELS_PER_CLASS, np.mean(sure, axis=0), strict=True):
        print(f"| {n} | {error:.3f} | {share:.0%} | {right / share:.0%} |")
    print_table("Corpus", STARTS, starts)
    print_table("Corpus", UNKNOWN, unknown)
    print_table("Corpus", LATER, {corpus.name: later_texts(corpus, corpora) for corpus in corpora})
    several = {
        f"{name} ({Y.shape[1]})": np.ravel([micro_f1(X, Y, n) for n in (5, 20)])
        for name, X, Y in load_label_sets(arguments.several)
    }
    print_table("Corpus (labels)", ["5 rows per label", "LinearSVC", "20", "LinearSVC"], several)


if __name__ == "__main__":
    main()
