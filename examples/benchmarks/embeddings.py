"""Cluster and label sentence embeddings, beside the usual tools for them."""

import argparse
import time
import tracemalloc
import warnings

import numpy as np
from corpora import load_texts
from scipy import sparse
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import normalized_mutual_info_score
from sklearn.neighbors import KNeighborsClassifier
from tables import print_table
from threadpoolctl import threadpool_limits

import sklearn_hmom as hmom

LABELS_PER_CLASS = 5, 20
SEEDS = range(3)
WARM_UP_ROWS = 300, 4200  # UMAP compiles other code from 4,096 rows on


def landmarks(corpus):
    return hmom.LandmarkVectorizer().fit_transform(corpus.embeddings)


def words(corpus):
    return hmom.TextVectorizer().fit_transform(corpus.texts)


def both(corpus):
    return sparse.hstack([words(corpus), landmarks(corpus)], format="csr")


def vectors(corpus):
    return corpus.embeddings


def umap(corpus):
    """Reduce the vectors with BERTopic's settings."""
    from umap import UMAP

    reducer = UMAP(n_components=5, min_dist=0.0, metric="cosine", random_state=0, n_jobs=1)
    return reducer.fit_transform(corpus.embeddings)


def tree(X, k, seed=0):
    return hmom.HierarchicalMoMClustering(k, random_state=seed).fit_predict(X)


def k_means(X, k):
    return KMeans(k, n_init=3, random_state=0).fit_predict(X)


def hdbscan(X, k):
    return without_outliers(X, HDBSCAN(min_cluster_size=10, copy=True).fit_predict(X))


def evoc(X, k):
    from evoc import EVoC

    return without_outliers(X, EVoC(approx_n_clusters=k, random_state=0).fit_predict(X))


def without_outliers(X, clusters):
    """Give each outlier its neighbors' cluster, so that every method answers for every row."""
    outliers = clusters < 0
    if outliers.any() and not outliers.all():
        neighbors = KNeighborsClassifier().fit(X[~outliers], clusters[~outliers])
        clusters[outliers] = neighbors.predict(X[outliers])
    return clusters


METHODS = {
    "landmarks": (landmarks, tree),
    "both": (both, tree),
    "words": (words, tree),
    "kmeans": (vectors, k_means),
    "umap-kmeans": (umap, k_means),
    "umap-hdbscan": (umap, hdbscan),
    "evoc": (vectors, evoc),
}


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def cluster(corpus, methods):
    """Return each method's NMI and seconds. Methods that start alike share that step."""
    prepared, results = {}, []
    for prepare, find_clusters in map(METHODS.get, methods):
        if prepare not in prepared:
            prepared[prepare] = timed(prepare, corpus)
        X, preparing = prepared[prepare]
        runs, k = [], corpus.y.max() + 1
        for arguments in [(X, k, seed) for seed in SEEDS] if find_clusters is tree else [(X, k)]:
            clusters, clustering = timed(find_clusters, *arguments)
            runs.append((normalized_mutual_info_score(corpus.y, clusters), preparing + clustering))
        results.append(np.mean(runs, axis=0))
    return np.transpose(results)


def compare_clusterers(corpora, methods):
    largest = max(corpora, key=lambda corpus: len(corpus.y))
    for n in WARM_UP_ROWS:
        parts = {name: getattr(largest, name)[:n] for name in ("texts", "y", "embeddings")}
        cluster(largest._replace(**parts), methods)
    results = {f"{c.name} ({c.y.max() + 1})": cluster(c, methods) for c in corpora}
    print_table("NMI", methods, {name: scores for name, (scores, _) in results.items()})
    print_table("CPU seconds", methods, {name: times for name, (_, times) in results.items()}, 2)


def classify(corpus):
    """Return the accuracy on unlabelled rows, by labels per class, seed and classifier."""
    y, E = corpus.groups, corpus.embeddings
    matrices, models = (both(corpus), landmarks(corpus)), {}
    accuracies = np.empty((len(LABELS_PER_CLASS), len(SEEDS), len(matrices) + 1))
    for size, seed in np.ndindex(accuracies.shape[:2]):
        n_labels = LABELS_PER_CLASS[size] * (y.max() + 1)
        rows = np.random.default_rng(seed).choice(len(y), n_labels, replace=False)
        known = np.full(len(y), -1)
        known[rows] = y[rows]
        answers = []
        for number, X in enumerate(matrices):
            if number in models:
                models[number].refit_labels(X, known)
            else:
                models[number] = hmom.TopicClassifier(unlabeled=-1).fit(X, known)
            answers.append(models[number].predict(X))
        logistic = LogisticRegression(C=10, class_weight="balanced", max_iter=1000)
        answers.append(logistic.fit(E[rows], y[rows]).predict(E))
        accuracies[size, seed] = (np.array(answers) == y)[:, known == -1].mean(axis=1)
    return accuracies


def compare_classifiers(corpora):
    results = {f"{c.name} ({c.groups.max() + 1})": classify(c).mean(axis=1) for c in corpora}
    for size, n_labels in enumerate(LABELS_PER_CLASS):
        rows = {name: accuracies[size] for name, accuracies in results.items()}
        print_table(f"{n_labels} labels per class", ["both", "landmarks", "logistic"], rows)


def measure_memory(n_rows=1_000_000, n_dimensions=384, k=50):
    """Cluster noisy copies of k vectors, tracing what is allocated beyond the input."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, n_dimensions), dtype=np.float32)
    for number, center in enumerate(rng.standard_normal((k, n_dimensions), dtype=np.float32)):
        X[number::k] += center / 2
    tracemalloc.start()
    counts, counting = timed(hmom.LandmarkVectorizer().fit_transform, X)
    clusters, clustering = timed(tree, counts, k)
    print(
        f"{n_rows:,} vectors, {X.nbytes / 1e6:,.0f} MB: "
        f"{tracemalloc.get_traced_memory()[1] / 1e6:,.0f} MB more at the peak, "
        f"{counting:.0f} s to count, {clustering:.0f} s to cluster, "
        f"NMI {normalized_mutual_info_score(np.arange(n_rows) % k, clusters):.3f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    tasks = parser.add_subparsers(dest="task", required=True)
    clustering, labeling = tasks.add_parser("clusters"), tasks.add_parser("labels")
    tasks.add_parser("memory")
    clustering.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    for task in clustering, labeling:
        task.add_argument("folder", help="a folder of corpora with embeddings")
        task.add_argument("--corpora", nargs="+", metavar="NAME", help="only these")
    arguments = parser.parse_args()
    if arguments.task == "memory":
        return measure_memory()
    corpora = [
        corpus
        for corpus in load_texts(arguments.folder)
        if corpus.embeddings is not None and corpus.name in (arguments.corpora or [corpus.name])
    ]
    if not corpora:
        parser.error("Found no such corpus with a NAME.minilm.npy in that folder.")
    if arguments.task == "clusters":
        return compare_clusterers(corpora, arguments.methods)
    # With so few rows per class, scikit-learn suspects the labels of being a regression target.
    warnings.filterwarnings("ignore", "The number of unique classes")
    return compare_classifiers(corpora)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
