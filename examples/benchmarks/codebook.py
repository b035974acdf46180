"""How good a first codebook is: its two levels, its Other, and its several themes to a document.

The folder is one of corpora (see corpora.load_texts). For `tags`, its files have a line of
{"text", "labels"} per document, and `growth` needs none.
"""

import argparse
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
from corpora import load_texts
from scipy import sparse
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.metrics import normalized_mutual_info_score as nmi
from sklearn.metrics.cluster import contingency_matrix
from sklearn.preprocessing import MultiLabelBinarizer
from tables import print_table
from threadpoolctl import threadpool_limits

from sklearn_hmom import TextVectorizer, TopicTree, export_codebook, passage_info
from sklearn_hmom.datasets import make_survey

MOST_DOCUMENTS, N_SAMPLES, N_TAGS = 4000, 3, 40
ENCODER = "paraphrase-multilingual-MiniLM-L12-v2"


def with_vectors(corpus):
    return pd.DataFrame({"text": corpus.texts, "vector": list(corpus.embeddings)})


def matched_f1(y, layers):
    """Return the mean over documents of their class's F1 with its best cluster, in any layer."""
    counts = np.hstack([contingency_matrix(y, labels) for labels in layers])
    sizes = np.bincount(y)
    return np.average(2 * (counts / np.add.outer(sizes, counts.sum(axis=0))).max(axis=1), 0, sizes)


def both_levels(tree, X):
    clusters = tree.predict(X)
    return clusters, tree.cluster_categories_[clusters].astype(str)


def levels(corpora):
    """Each sample lacks a hundredth of the rows. Doublings are the range of log2(themes)."""
    for corpus in corpora:
        runs, texts = [], corpus.texts
        for seed in range(N_SAMPLES):
            tree = TopicTree().fit(texts[np.random.default_rng(seed).random(len(texts)) > 0.01])
            sizes = tree.n_clusters_ - 1, len(set(tree.cluster_categories_)) - 1
            runs.append([*sizes, matched_f1(corpus.y, both_levels(tree, texts))])
        row = dict(zip(["Themes", "Categories", "F1"], np.mean(runs, axis=0), strict=True))
        told = TopicTree(corpus.y.max() + 1, other=None).fit_predict(texts)
        row["F1, one level, told the number"] = matched_f1(corpus.y, [told])
        yield corpus.name, row | {"Doublings": np.ptp(np.log2(runs)[:, 0])}


def peers(corpora):
    """All use their defaults, and the same vectors. Outliers are one more cluster."""
    from bertopic import BERTopic
    from evoc import EVoC

    for corpus in (corpus for corpus in corpora if corpus.embeddings is not None):
        X, bertopic = with_vectors(corpus), BERTopic()
        bertopic.umap_model.set_params(random_state=0, n_jobs=1)
        layers = {
            "TopicTree": both_levels(TopicTree().fit(X), X),
            "BERTopic": [bertopic.fit_transform(list(corpus.texts), corpus.embeddings)[0]],
            "EVoC, all layers": EVoC(random_state=0).fit(corpus.embeddings).cluster_layers_,
        }
        yield corpus.name, {name: matched_f1(corpus.y, each) for name, each in layers.items()}


def other(corpora):
    """The shares in Other of a corpus's last quarter, and of texts of all the other corpora."""
    corpora = [corpus for corpus in corpora if corpus.embeddings is not None]
    for corpus in corpora:
        own, row = with_vectors(corpus), {}
        rest = pd.concat([with_vectors(each)[:100] for each in corpora if each is not corpus])
        for kind, columns in {"words": "text", "vectors": ["text", "vector"]}.items():
            tree = TopicTree(20).fit(own[columns][: (n := len(own) * 3 // 4)])
            for title, X in {"Ordinary": own[n:], "Foreign": rest}.items():
                row[f"{title}, {kind}"] = np.mean(tree.predict(X[columns]) == tree.other_cluster_)
        yield corpus.name, row


def upkeep(corpora):
    """A tree of half the rows is rebuilt from its codebook, and refitted on all the rows."""
    for corpus in corpora:
        half = corpus.texts[: len(corpus.y) // 2]
        tree = TopicTree(16).fit(half)
        rebuilt = TopicTree(16, codebook=export_codebook(tree)).fit(half)
        refitted, fresh = tree.refit(corpus.texts), TopicTree(16).fit(corpus.texts)
        homes = [each.cluster_categories_[each.labels_] for each in (tree, rebuilt)]
        row = {"Rebuilt: same category": np.mean(homes[0] == homes[1])}
        row["Refit: same theme"] = np.mean(refitted.predict(half) == tree.labels_)
        row["NMI of the refit"] = nmi(corpus.y, refitted.labels_)
        yield corpus.name, row | {"NMI of a new fit": nmi(corpus.y, fresh.labels_)}


def tagged_f1(labels, tags):
    """Map themes to labels on the even rows, and return the micro F1 on the odd ones.

    A theme goes to the label that it raises most, strongest first, if that improves the label's F1.
    """

    def f1(true, found):
        return 2 * np.sum(true & found) / max(true.sum() + found.sum(), 1)

    tags, found = sparse.csr_array(tags).toarray() > 0, np.zeros_like(labels)
    rises = tags[::2].T @ labels[::2].astype(float) / tags[::2].sum(axis=0).clip(1)[:, None]
    rises -= labels[::2].mean(axis=0)
    for theme in np.argsort(-rises.max(axis=1)):
        label = rises[theme].argmax()
        wider = found[:, label] | tags[:, theme]
        if f1(labels[::2, label], wider[::2]) > f1(labels[::2, label], found[::2, label]):
            found[:, label] = wider
    return f1(labels[1::2], found[1::2])


def lda_proportions(texts):
    counts = TextVectorizer(stop_words="english", min_df=2, max_df=0.5).fit_transform(texts)
    return LatentDirichletAllocation(N_TAGS, max_iter=30, random_state=0).fit_transform(counts)


def bertopic_proportions(texts):
    from bertopic import BERTopic

    model = BERTopic(embedding_model=ENCODER, language="multilingual", nr_topics=N_TAGS + 1)
    model.umap_model.set_params(random_state=0, n_jobs=1)
    return model.fit(texts).approximate_distribution(texts)[0]


def tags(folder):
    """Labels on most documents are left out. A peer gets the best of four thresholds."""
    for path in sorted(Path(folder).glob("*.jsonl.gz")):
        table = pd.read_json(path, lines=True, dtype=False)[:MOST_DOCUMENTS]
        texts, labels = table["text"].tolist(), MultiLabelBinarizer().fit_transform(table["labels"])
        labels, plain = labels[:, labels.mean(axis=0) < 0.6] > 0, TopicTree(N_TAGS).fit(texts)
        found = {
            "One theme": np.eye(plain.n_clusters_)[plain.labels_],
            "Its tags": plain.tag(texts),
            "Passages": TopicTree(N_TAGS, passages=True).fit(texts).tag(texts),
            "With an encoder": TopicTree(N_TAGS, passages=True, encoder=ENCODER)
            .fit(texts)
            .tag(texts),
        }
        row = {name: tagged_f1(labels, each) for name, each in found.items()}
        for name, peer in {"LDA": lda_proportions, "BERTopic": bertopic_proportions}.items():
            shares = peer(texts)
            row[name] = max(tagged_f1(labels, shares > least) for least in (0.02, 0.05, 0.1, 0.2))
        yield path.name.split(".")[0], row


def growth():
    """Fit and tag made-up answers. Memory is traced in a second run."""
    for n_documents in 10_000, 100_000:
        texts, start = make_survey(n_documents).data, time.process_time()
        tree = TopicTree(12, passages=True).fit(texts)
        tree.tag(texts)
        row = {"Seconds": time.process_time() - start}
        tracemalloc.start()
        TopicTree(12, passages=True).fit(texts).tag(texts)
        row["Peak MB"] = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        yield f"{n_documents:,} answers", row | {"Passages": len(passage_info(tree, texts))}


def main():
    tasks = {task.__name__: task for task in (levels, peers, other, upkeep, tags, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("folder", nargs="?")
    args = parser.parse_args()
    if args.task == "growth":
        rows = dict(growth())
    elif args.folder is None:
        parser.error(f"{args.task} needs a folder.")
    else:
        data = args.folder if args.task == "tags" else load_texts(args.folder, MOST_DOCUMENTS)
        rows = dict(tasks[args.task](data))
    values = {name: list(row.values()) for name, row in rows.items()}
    print_table(args.task, list(next(iter(rows.values()))), values)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
