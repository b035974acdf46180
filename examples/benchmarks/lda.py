"""Compare topic models on one thread: on a planted corpus, and on held-out real documents."""

import argparse
import time
from functools import partial
from importlib.util import find_spec

import numpy as np
import peers
from corpora import load_texts
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.decomposition import NMF, LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import normalized_mutual_info_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize
from tables import print_table
from threadpoolctl import threadpool_limits

from sklearn_hmom import SIDIWO, HierarchicalMoMClustering, top_words
from sklearn_hmom.datasets import make_lda

N_TOPICS = 20
N_TOP_WORDS = 10
GIBBS_SWEEPS = 500
NEVER = 1e-12  # the chance given to two words that share no document
MIN_MEDIAN_WORDS = 60  # shorter documents hardly mix topics


class Gibbs:
    """tomotopy's sampler, on a matrix of counts."""

    def __init__(self, n_topics):
        import tomotopy

        self.model = tomotopy.LDAModel(k=n_topics, alpha=1 / n_topics, seed=0)

    def fit(self, X):
        model = self.model
        for words in self.spelled(X):
            model.add_doc(words)
        start = time.process_time()
        model.train(GIBBS_SWEEPS, workers=1)
        self.seconds_ = time.process_time() - start
        # tomotopy numbers the words in its own order.
        columns = [int(word) for word in model.used_vocabs]
        self.components_ = np.zeros((model.k, X.shape[1]))
        self.components_[:, columns] = [model.get_topic_word_dist(t) for t in range(model.k)]
        self.labels_ = np.array([np.argmax(doc.get_topic_dist()) for doc in model.docs])
        return self

    def transform(self, X):
        documents = [self.model.make_doc(words) for words in self.spelled(X)]
        return np.array(self.model.infer(documents, workers=1)[0])

    @staticmethod
    def spelled(X):
        return (np.repeat(row.indices, row.data).astype(str).tolist() for row in X)


def nmf(n_topics):
    return make_pipeline(peers.tfidf(), NMF(n_topics, max_iter=500, random_state=0))


METHODS = {
    "tree": partial(HierarchicalMoMClustering, alpha0=1),
    "flat": partial(SIDIWO, alpha0=1),
    "moments": partial(SIDIWO, alpha0=1, refine=False),
    "clusters": HierarchicalMoMClustering,
    "tomotopy": Gibbs,
    # Its default prior of 1 / k for each topic amounts to alpha0 = 1.
    "sklearn": partial(LatentDirichletAllocation, random_state=0),
    # Its default of 10 passes can stop short of convergence.
    "sklearn50": partial(LatentDirichletAllocation, max_iter=50, random_state=0),
    "nmf": nmf,
}


def timed_fit(method, X, n_topics):
    """Return the fitted model, its word distributions and the seconds of CPU time."""
    model = METHODS[method](n_topics)
    X = X.copy()  # a method that sorts the matrix in place must not save the next one the work
    start = time.process_time()
    model.fit(X)
    seconds = getattr(model, "seconds_", time.process_time() - start)
    return model, normalize((model[-1] if method == "nmf" else model).components_, "l1"), seconds


def topic_error(topics, truth):
    """Return the mean L1 distance, from 0 to 2, under the best one-to-one matching."""
    distances = cdist(topics, truth, "cityblock")
    matched = distances[linear_sum_assignment(distances)]
    return (matched.sum() + 2 * (len(truth) - len(matched))) / len(truth)


def npmi(X, words):
    """Return the mean NPMI of pairs of words: 0 if they meet by chance, 1 if never apart."""
    present = (X[:, words] > 0).astype(float)
    together = (present.T @ present).toarray() / X.shape[0] + NEVER
    first, second = np.triu_indices(len(words), 1)
    joint, by_chance = together[first, second], together[first, first] * together[second, second]
    return np.mean(np.log(joint / by_chance) / -np.log(joint))


def coherence(X, word_lists):
    """Return the mean NPMI times the share of distinct words, which exposes repeated topics."""
    words, by_column = np.concatenate(word_lists), X.tocsc()
    return np.mean([npmi(by_column, row) for row in word_lists]) * len(set(words)) / len(words)


def hold_out(corpus):
    """Return training counts and classes, and two halves of the words of every fifth document."""
    vectorizer = CountVectorizer(stop_words="english", min_df=5, max_df=0.25)
    is_test = np.arange(len(corpus.y)) % 5 == 0
    X = vectorizer.fit_transform(corpus.texts[~is_test])
    test = vectorizer.transform(corpus.texts[is_test])
    seen = test.copy()
    seen.data = np.random.default_rng(0).binomial(test.data, 0.5)
    hidden = test - seen
    seen.eliminate_zeros()
    trained, tested = X.getnnz(axis=1) > 0, seen.getnnz(axis=1) > 0
    return X[trained], corpus.y[~is_test][trained], seen[tested], hidden[tested].tocoo()


def perplexity(model, topics, seen, hidden):
    """Infer each document's proportions from one half of its words, and predict the other."""
    chances = np.einsum("it,ti->i", model.transform(seen)[hidden.row], topics[:, hidden.col])
    return np.exp(-np.average(np.log(chances), weights=hidden.data))


def measure(method, X, y, seen, hidden):
    model, topics, seconds = timed_fit(method, X, N_TOPICS)
    shown = likeliest = np.argsort(-topics, axis=1, kind="stable")[:, :N_TOP_WORDS]
    if isinstance(model, SIDIWO | HierarchicalMoMClustering):
        lists = top_words(model, N_TOP_WORDS, feature_names=np.arange(X.shape[1]))
        shown = [np.array(words, dtype=int) for words in lists]
    labels = model.labels_ if hasattr(model, "labels_") else model.transform(X).argmax(axis=1)
    return {
        ("Perplexity", 0): np.nan if method == "nmf" else perplexity(model, topics, seen, hidden),
        ("Coherence, shown words", 3): coherence(X, shown),
        ("Coherence, likeliest words", 3): coherence(X, likeliest),
        ("NMI of the main topic", 3): normalized_mutual_info_score(y, labels),
        ("CPU seconds", 2): seconds,
    }


def compare_on_text(methods, corpora):
    results = {}
    for corpus in corpora:
        data = hold_out(corpus)
        results[corpus.name] = [measure(method, *data) for method in methods]
    for title, decimals in results[corpus.name][0]:
        table = {name: [row[title, decimals] for row in rows] for name, rows in results.items()}
        print_table(title, methods, table, decimals)


def compare_on_planted(methods, n_documents):
    corpus = make_lda(
        n_documents, n_words=2000, n_topics=10, document_length=100, alpha0=1, random_state=0
    )
    print(f"\n| Planted, {n_documents:,} documents | Topic error | CPU seconds |\n|---|---|---|")
    for method in methods:
        _, topics, seconds = timed_fit(method, corpus.data, len(corpus.weights))
        print(f"| {method} | {topic_error(topics, corpus.components):.3f} | {seconds:.2f} |")


def is_long(corpus):
    return np.median([len(text.split()) for text in corpus.texts]) >= MIN_MEDIAN_WORDS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", help="a folder of .jsonl.gz corpora")
    parser.add_argument("--corpora", nargs="+", help="which to use (those of long documents)")
    default = [method for method in METHODS if method != "sklearn50"]
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=default)
    parser.add_argument(
        "--documents", type=int, default=5000, help="the planted size (5000); 0 skips it"
    )
    args = parser.parse_args()

    if "tomotopy" in args.methods and not find_spec("tomotopy"):
        print("Skipping tomotopy: it is not installed.")
        args.methods.remove("tomotopy")
    corpora = []
    if args.folder:
        found = {corpus.name: corpus for corpus in load_texts(args.folder)}
        names = args.corpora or [name for name, corpus in found.items() if is_long(corpus)]
        if not names or set(names) - set(found):
            parser.error(f"pass --corpora from {' '.join(found)}")
        corpora = [found[name] for name in names]

    with threadpool_limits(1):
        if args.methods and args.documents:
            compare_on_planted(args.methods, args.documents)
        if args.methods and corpora:
            compare_on_text(args.methods, corpora)


if __name__ == "__main__":
    main()
