"""NMI on raw text, beside peers with and without cleaning by hand."""

import argparse

import numpy as np
import peers
from corpora import load_texts
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer
from sklearn.metrics import normalized_mutual_info_score
from tables import print_table

from sklearn_hmom import HierarchicalMoMClustering, TextVectorizer


def plain(texts, **options):
    """scikit-learn's defaults, or characters and their pairs where the script has no spaces."""
    if np.median([text.count(" ") / (len(text) + 1) for text in texts]) < 0.05:
        options |= {"analyzer": "char", "ngram_range": (1, 2)}
    return CountVectorizer(**options).fit_transform(texts)


def cleaned(texts):
    """Without words of one document, and without a stop list's words or else the commonest."""
    words = " ".join(texts[:200]).lower().split()
    is_english = np.mean([word in ENGLISH_STOP_WORDS for word in words]) > 0.2
    return plain(texts, min_df=2, **({"stop_words": "english"} if is_english else {"max_df": 0.1}))


def tree(X, k, seeds):
    return [HierarchicalMoMClustering(k, random_state=seed).fit_predict(X) for seed in seeds]


def lsa_kmeans(X, k, seeds):
    return [peers.lsa_kmeans(k).fit_predict(X)]


def sib(X, k, seeds):
    from sib import SIB

    has_words, labels = X.getnnz(axis=1) > 0, np.zeros(X.shape[0], dtype=int)
    labels[has_words] = SIB(k, n_init=4, n_jobs=1, random_state=0).fit(X[has_words]).labels_
    return [labels]


# The name for --only, then each column's title, vectorizer and clusterer.
METHODS = {
    "tree": [
        ("Tree, TextVectorizer", lambda texts: TextVectorizer().fit_transform(texts), tree),
        ("Tree", plain, tree),
        ("Tree, cleaned", cleaned, tree),
    ],
    "sib": [("sIB", plain, sib), ("sIB, cleaned", cleaned, sib)],
    "lsa": [("LSA + KMeans", plain, lsa_kmeans), ("LSA + KMeans, cleaned", cleaned, lsa_kmeans)],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="a folder of .jsonl.gz corpora")
    parser.add_argument("--only", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--seeds", type=int, default=3, help="for the tree (3)")
    args = parser.parse_args()
    columns = [column for name in args.only for column in METHODS[name]]

    def measure(corpus, count, cluster):
        runs = cluster(count(corpus.texts), corpus.y.max() + 1, range(args.seeds))
        return np.mean([normalized_mutual_info_score(corpus.y, labels) for labels in runs])

    rows = {
        f"{corpus.name} ({corpus.y.max() + 1})": [measure(corpus, *c[1:]) for c in columns]
        for corpus in load_texts(args.folder)
    }
    print_table("NMI", [title for title, *_ in columns], rows)


if __name__ == "__main__":
    main()
