"""Compare clusterers on labelled corpora, each told the true number of classes."""

import argparse
from importlib.util import find_spec

import numpy as np
import peers
from corpora import load_corpora
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF, LatentDirichletAllocation
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from tables import print_table

from sklearn_hmom import SIDIWO, HierarchicalMoMClustering

OURS = "tree", "tree-tfidf", "flat", "paper"


def tree(X, k, seed):
    return HierarchicalMoMClustering(k, random_state=seed).fit_predict(X)


def tree_on_tfidf(X, k, seed):
    return tree(TfidfTransformer().fit_transform(X), k, seed)


def flat(X, k, seed):
    return SIDIWO(k, random_state=seed).fit_predict(X)


def paper(X, k, seed):
    model = HierarchicalMoMClustering(k, weighting="pooled", refine=False, random_state=seed)
    return model.fit_predict(X)


def lda(X, k, seed):
    model = LatentDirichletAllocation(k, random_state=seed)
    return model.fit_transform(X).argmax(axis=1)


def bisecting(X, k, seed):
    return peers.bisecting(k).fit_predict(X)


def nmf(X, k, seed):
    model = NMF(k, max_iter=500, random_state=seed)
    loadings = model.fit_transform(peers.tfidf().fit_transform(X))
    # NMF leaves each factor's scale arbitrary, so compare loadings on topics of unit length.
    return np.argmax(loadings * np.linalg.norm(model.components_, axis=1), axis=1)


def kmeans(X, k, seed):
    return KMeans(k, n_init=10, random_state=seed).fit_predict(peers.tfidf().fit_transform(X))


def lsa_kmeans(X, k, seed):
    return peers.lsa_kmeans(k, min(peers.LSA_DIMENSIONS, *X.shape)).fit_predict(X)


def sib(X, k, seed):
    from sib import SIB

    return SIB(k, n_init=10, n_jobs=1, random_state=seed).fit(X).labels_


# The name for --only, the column title, and a function from counts to labels.
METHODS = {
    "tree": ("Tree", tree),
    "tree-tfidf": ("Tree on tf-idf", tree_on_tfidf),
    "flat": ("Flat SIDIWO", flat),
    "paper": ("Paper", paper),
    "lda": ("LDA", lda),
    "bisecting": ("BisectingKMeans", bisecting),
    "nmf": ("NMF", nmf),
    "kmeans": ("KMeans", kmeans),
    "lsa": ("LSA + KMeans", lsa_kmeans),
    "sib": ("sIB", sib),
}


def measure(name, X, y, k, n_seeds):
    """Return NMI and ARI: a mean over seeds for our estimators, one run for the peers."""
    runs = [METHODS[name][1](X.copy(), k, seed) for seed in range(n_seeds if name in OURS else 1)]
    return np.mean(
        [[normalized_mutual_info_score(y, r), adjusted_rand_score(y, r)] for r in runs], axis=0
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", help="a folder of .npz corpora (20 Newsgroups)")
    parser.add_argument("--only", nargs="+", choices=METHODS, help="the methods to run (all)")
    parser.add_argument("--seeds", type=int, default=3, help="for our estimators (3)")
    args = parser.parse_args()

    methods = {name: METHODS[name] for name in args.only or METHODS}
    if "sib" in methods and not find_spec("sib"):
        print("Skipping sIB: sib-clustering is not installed.")
        del methods["sib"]
    if not methods:
        return

    results = {
        f"{corpus} ({k})": np.array([measure(name, X, y, k, args.seeds) for name in methods])
        for corpus, X, y, k in load_corpora(args.folder)
    }
    titles = [title for title, _ in methods.values()]
    for column, figure in enumerate(["NMI", "ARI"]):
        print_table(figure, titles, {corpus: row[:, column] for corpus, row in results.items()})


if __name__ == "__main__":
    main()
