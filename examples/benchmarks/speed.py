"""Time and memory beside scikit-learn's clusterers, as ratios within one run on all processors."""

import argparse
import resource
import timeit
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
from corpora import load_corpora, load_texts
from peers import bisecting, lsa_kmeans, tfidf
from planted import draw_documents, nested_topics
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from tables import print_table
from threadpoolctl import threadpool_limits

from sklearn_hmom import (
    SIDIWO,
    HierarchicalMoMClustering,
    TextVectorizer,
    TopicClassifier,
    TopicTree,
    show_config,
)
from sklearn_hmom._numeric.compiled import available_builds, using

default = partial(HierarchicalMoMClustering, n_jobs=-1)
paper = partial(default, weighting="pooled", refine=False)


def seconds(work, *args, repeats=3):
    return min(timeit.repeat(lambda: work(*args), number=1, repeat=repeats))


def product_seconds(X):
    """The unit of cost: one Xᵀ(X v) in SciPy."""
    X, v = X.astype(float), np.ones(X.shape[1])
    return seconds(lambda: X.T @ (X @ v), repeats=9)


def peak_bytes(model, X):
    tracemalloc.start()
    model.fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def corpora(args):
    rows = {}
    for name, X, _, k in load_corpora(args.folder):
        rows[name] = [seconds(make(k).fit, X) for make in (paper, default, bisecting)]
        rows[name].append(seconds(lsa_kmeans(k).fit, X, repeats=1))
    print_table("Seconds", ["Paper", "Defaults", "BisectingKMeans", "LSA + KMeans"], rows)
    plain, ours, bisect, lsa = np.sum(list(rows.values()), axis=0)
    print(f"\nOver BisectingKMeans: paper {plain / bisect:.2f}, defaults {ours / bisect:.2f}.")
    print(f"Defaults over LSA + KMeans: {ours / lsa:.2f}.")


def kernels(args):
    name, X, _, k = next(load_corpora(args.folder))
    print(f"\n| {name}, one thread | Defaults | Paper |\n" + "|---" * 3 + "|")
    for build in available_builds():
        with using(build):
            times = [seconds(make(k, n_jobs=1).fit, X) for make in (default, paper)]
        print(f"| {build} |", " | ".join(f"{time:.2f} s" for time in times), "|", flush=True)


def threads(args):
    """Two threads against one, beside the most that this machine gives: two fits at once."""
    name, X, _, k = next(load_corpora(args.folder))
    one, two = default(k, n_jobs=1), default(k, n_jobs=2)
    with ProcessPoolExecutor(2, mp_context=get_context("spawn")) as processes:

        def side_by_side():
            return max(processes.map(partial(seconds, repeats=1), [one.fit] * 2, [X] * 2))

        side_by_side()
        runs = [
            [seconds(one.fit, X, repeats=1), seconds(two.fit, X, repeats=1), side_by_side() / 2]
            for _ in range(21)
        ]
    times = np.array(runs)
    gains = np.percentile(times[:, :1] / times, [25, 50, 75], axis=0)
    print(f"\n| {name} | Seconds per fit | Speed-up | Its quartiles |\n" + "|---" * 4 + "|")
    ways = "One thread", "Two threads", "Two processes, a fit each"
    for way, time, (low, gain, high) in zip(ways, np.median(times, axis=0), gains.T, strict=True):
        print(f"| {way} | {time:.2f} | {gain:.2f} | {low:.2f} to {high:.2f} |", flush=True)


@threadpool_limits.wrap(limits=1)
def texts(args):
    """From strings to each result, on one thread. The classifier gets 20 labels per group."""
    rows, latencies = {}, []
    for name, texts, y, groups, _ in load_texts(args.texts):
        unspaced = {"analyzer": "char", "ngram_range": (1, 2)} if name[:3] == "zh_" else {}
        known = np.where(np.arange(len(y)) < 20 * (groups.max() + 1), groups, -1)
        models = {
            "CountVectorizer": CountVectorizer(**unspaced),
            "TextVectorizer": TextVectorizer(),
            "TopicTree(k)": TopicTree(min(y.max() + 1, 20)),
            "TopicTree()": TopicTree(),
            "Classifier": make_pipeline(TextVectorizer(), TopicClassifier(unlabeled=-1)),
        }
        rows[name] = [
            seconds(model.fit, texts, known if title == "Classifier" else None, repeats=2)
            for title, model in models.items()
        ]
        latencies.append(seconds(models["TopicTree(k)"].predict, texts[:1], repeats=50))
    print_table("Seconds", list(models), rows, decimals=2)
    totals = np.sum(list(rows.values()), axis=0)
    print("\nOver CountVectorizer:", (totals[1:] / totals[0]).round(2))
    print(f"One text through TopicTree.predict: {1e3 * np.mean(latencies):.2f} ms")


def cost_of_fit(model, n_texts, n_words=12):
    """Return the seconds and the added peak memory, in MB on Linux, of a fit to planted texts."""
    rng, topics, texts = np.random.default_rng(0), nested_topics(), []
    words = np.array([f"w{number}" for number in range(topics.shape[1])], dtype=object)
    for topic in topics:
        drawn = rng.choice(words, (n_texts // len(topics), n_words), p=topic)
        texts += map(" ".join, drawn)
    rng.shuffle(texts)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    time = seconds(model.fit, texts, repeats=1)
    return time, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1e3


def million(args):
    models = {
        "CountVectorizer": CountVectorizer(),
        "TextVectorizer": TextVectorizer(),
        "TextVectorizer, two threads": TextVectorizer(n_jobs=2),
        "TopicTree(32)": TopicTree(32),
        "TopicTree(32), two threads": TopicTree(32, n_jobs=2),
    }
    print(f"\n| {args.documents:,} texts | Seconds | Added peak memory, MB |\n" + "|---" * 3 + "|")
    # A spawned process would report this one's peak as its own.
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as fresh:
        for name, model in models.items():
            time, megabytes = fresh.submit(cost_of_fit, model, args.documents).result()
            print(f"| {name} | {time:.1f} | {megabytes:.0f} |", flush=True)


def flat(args):
    name, X, _, _ = next(load_corpora(args.folder))
    ours, nmf = SIDIWO(100, n_jobs=-1), make_pipeline(tfidf(), NMF(100, random_state=0))
    time, megabytes = seconds(ours.fit, X, repeats=1), peak_bytes(ours, X) / 1e6
    print(f"\n{name}: SIDIWO(100) {time:.1f} s and {megabytes:.0f} MB;", flush=True)
    print(f"NMF(100) {seconds(nmf.fit, X, repeats=1):.1f} s")


def scale(args):
    print("\n| Documents | Method | Time | Products | ARI | Extra memory / input |")
    print("|---" * 6 + "|")
    for size in (args.documents // 10, args.documents):
        X, y = draw_documents(nested_topics(), size, seed=0)
        for name, model in {"Defaults": default(32), "BisectingKMeans": bisecting(32)}.items():
            time = seconds(model.fit, X, repeats=1)
            extra = peak_bytes(model, X) / (X.data.nbytes + X.indices.nbytes)
            ari = adjusted_rand_score(y, (model if name == "Defaults" else model[-1]).labels_)
            cost = f"{time:.1f} s | {time / product_seconds(X):.0f}"
            print(f"| {size:,} | {name} | {cost} | {ari:.3f} | {extra:.2f} |", flush=True)


if __name__ == "__main__":
    every = corpora, kernels, threads, texts, million, flat, scale
    tables = {table.__name__: table for table in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", help="of .npz corpora; by default, 20 Newsgroups")
    parser.add_argument("--texts", help="a folder of .jsonl.gz corpora, for the table of raw text")
    parser.add_argument("--documents", type=int, default=1_000_000, help="in the planted corpus")
    parser.add_argument("--tables", nargs="+", choices=tables, help="by default, all")
    args = parser.parse_args()
    if "texts" in (args.tables or []) and not args.texts:
        parser.error("The table of raw text needs --texts FOLDER.")
    show_config()
    for name in args.tables or [name for name in tables if name != "texts" or args.texts]:
        tables[name](args)
