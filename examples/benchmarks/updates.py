"""Measure edits, updates and outlier scores.

usage: updates.py {stream,themes,splits} FOLDER    (see corpora.load_texts)
       updates.py million
"""

import argparse
import copy
import time

import numpy as np
from corpora import load_texts
from planted import draw_documents, nested_topics
from scipy import sparse
from sklearn.cluster import MiniBatchKMeans
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.metrics import normalized_mutual_info_score as nmi
from sklearn.preprocessing import normalize
from tables import print_table

from sklearn_hmom import HierarchicalMoMClustering as Tree

N_BATCHES = 5


def counted(corpus, **options):
    unspaced = {"analyzer": "char", "ngram_range": (1, 2)} if corpus.name[:3] == "zh_" else {}
    return CountVectorizer(min_df=2, **unspaced, **options).fit_transform(corpus.texts)


def timed(work, *args, **options):
    start = time.perf_counter()
    work(*args, **options)
    return time.perf_counter() - start


def streamed(model, X, n_steps=1):
    """Return each document's cluster after all the batches, and the seconds that they took."""
    batches = [X[rows] for rows in np.array_split(np.arange(X.shape[0]), N_BATCHES)]
    seconds = sum(timed(model.partial_fit, batch) for batch in batches for _ in range(n_steps))
    return model.predict(X) if hasattr(model, "predict") else model.transform(X).argmax(1), seconds


def stream(folder):
    """The peers get help that a stream would lack: cleaning and idf from the whole corpus.

    A call of k-means is a single step, so it gets ten on each batch.
    """
    scores, times = {}, {}
    for corpus in load_texts(folder, 10_000):
        X, y, k = counted(corpus), corpus.groups, corpus.groups.max() + 1
        cleaned, whole = counted(corpus, max_df=0.1), Tree(k)
        seconds = timed(whole.fit, X)
        kmeans = MiniBatchKMeans(k, random_state=0)
        lda = LatentDirichletAllocation(k, total_samples=len(y), random_state=0)
        runs = [
            (whole.labels_, seconds),
            streamed(Tree(k), X),
            streamed(kmeans, TfidfTransformer(sublinear_tf=True).fit_transform(cleaned), 10),
            streamed(lda, cleaned),
        ]
        scores[corpus.name] = [nmi(y, labels) for labels, _ in runs]
        times[corpus.name] = [seconds for _, seconds in runs]
    columns = ["`fit`", "`partial_fit`", "MiniBatchKMeans", "Online LDA"]
    print_table("NMI", columns, scores)
    print_table("Seconds", columns, times, decimals=2)


def most_distinct_class(X, y):
    """Of the classes with 60 documents to a third of all, the least like its nearest."""
    tfidf, sizes = TfidfTransformer(sublinear_tf=True).fit_transform(X), np.bincount(y)
    centers = np.array([np.ravel(tfidf[y == label].mean(axis=0)) for label in range(len(sizes))])
    centers = normalize(centers - np.ravel(tfidf.mean(axis=0)))
    nearest = (centers @ centers.T - 2 * np.eye(len(sizes))).max(axis=1)
    return np.where((sizes >= 60) & (sizes < len(y) / 3), nearest, np.inf).argmin()


def themes(folder):
    """Fit on half the documents without one class, then add the other half."""
    growth, outliers = {}, {}
    for corpus in load_texts(folder, 10_000):
        X, y = counted(corpus), corpus.groups
        is_new, is_late = y == most_distinct_class(X, y), np.arange(len(y)) >= len(y) // 2
        old, late = X[~is_late & ~is_new], X[is_late]
        model = Tree(y.max()).fit(old)

        grown = copy.deepcopy(model).partial_fit(late, grow=True)
        unchanged = copy.deepcopy(model).partial_fit(X[is_late & ~is_new], grow=True)
        growth[corpus.name] = [
            f1_score(is_new[is_late], np.isin(grown.labels_, grown.new_clusters_)),
            np.mean(grown.predict(old) == model.labels_),
            len(grown.new_clusters_),
            len(unchanged.new_clusters_),
        ]

        with_strays = sparse.vstack([old, X[is_new][: old.shape[0] // 50]], format="csr")
        refit = Tree(y.max()).fit(with_strays)
        is_stray = np.arange(with_strays.shape[0]) >= old.shape[0]
        outliers[corpus.name] = [
            roc_auc_score(is_new[is_late], model.outlier_scores(late)),
            roc_auc_score(is_stray, refit.outlier_scores(with_strays)),
            roc_auc_score(is_new[is_late], -model.score_samples(late)),
            roc_auc_score(is_stray, -refit.score_samples(with_strays)),
        ]
    columns = ["F1", "Old assignments kept", "Clusters opened", "Opened without the class"]
    print_table("New theme", columns, growth, decimals=2)
    columns = ["New rows", "Fitted rows", "New, by `score_samples`", "Fitted, by `score_samples`"]
    print_table("AUC", columns, outliers)


def splits(folder):
    scores = {}
    for corpus in load_texts(folder, 4000):
        X = counted(corpus)
        model = Tree(6).fit(X)
        largest = np.bincount(model.labels_).argmax()
        inside = model.labels_ == largest
        runs = model.split(largest, X, n_clusters=3).labels_[inside], Tree(3).fit_predict(X[inside])
        scores[corpus.name] = [nmi(corpus.y[inside], labels) for labels in runs]
    print_table("NMI", ["`split`", "`fit` on the cluster's documents"], scores)


def million():
    topics = nested_topics()
    X = draw_documents(topics, 10**6, seed=0)[0]
    model = Tree(len(topics))
    fitting = timed(model.fit, X)
    print("| Step | Seconds | Share of the fit |\n|---|---|---|")
    print(f"| `fit`, 1,000,000 documents | {fitting:.2f} | |")
    for grow in (False, True):
        batches = [draw_documents(topics, 10**4, seed=1 + 3 * grow + i)[0] for i in range(3)]
        seconds = np.median([timed(model.partial_fit, batch, grow=grow) for batch in batches])
        print(f"| `partial_fit`, 10,000, `{grow=}` | {seconds:.2f} | {seconds / fitting:.0%} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["stream", "themes", "splits", "million"])
    parser.add_argument("folder", nargs="?")
    args = parser.parse_args()
    if args.table == "million":
        million()
    elif args.folder is None:
        parser.error(f"{args.table} needs a folder of corpora")
    else:
        {"stream": stream, "themes": themes, "splits": splits}[args.table](args.folder)
