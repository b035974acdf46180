"""Follow one collection over six months: fit, correct, name, save, update and plot.

SciPy's docstrings stand in for tickets. They are dealt out to the months at random, except that
those about images arrive only from May.
"""

import sys
import tempfile
from pathlib import Path

import joblib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

from sklearn_hmom import HierarchicalMoMClustering, TextVectorizer, export_text, top_words
from sklearn_hmom.datasets import load_scipy_docs

docs, rng = load_scipy_docs(), np.random.default_rng(0)
is_image = docs.target == docs.target_names.index("ndimage")
months = np.where(is_image, rng.choice([5, 5, 6], is_image.size), rng.integers(1, 7, is_image.size))
tickets = pd.DataFrame({"text": docs.data, "month": months})

# The first quarter: fit, and read.
first = tickets.text[tickets.month <= 3]
vectorizer = TextVectorizer()
X = vectorizer.fit_transform(first)
tree = HierarchicalMoMClustering(6).fit(X)
print(export_text(make_pipeline(vectorizer, tree)))


def cluster_of(text):
    """Stands in for a person who reads the tree and picks a number."""
    return tree.predict(vectorizer.transform([text]))[0]


# Correct the tree, and name what is recognized. Each edit returns a new estimator.
tree = tree.split(np.bincount(tree.labels_).argmax(), X)
distributions = cluster_of("the probability density of a continuous random variable")
tests = cluster_of("the p-value of a test of the null hypothesis")
if distributions != tests:
    tree = tree.merge([distributions, tests])
tree = tree.rename(
    {
        min(distributions, tests): "Statistics",
        cluster_of("design a digital filter with a cutoff frequency"): "Filters",
        cluster_of("the eigenvalues of a triangular matrix"): "Matrices",
    }
)
tickets.loc[first.index, "cluster_id"] = tree.cluster_ids_[tree.labels_]

with tempfile.TemporaryDirectory() as folder:
    file = Path(folder) / "topics.joblib"
    joblib.dump(make_pipeline(vectorizer, tree), file)

    # Each later month is a job of its own: load, add the batch, save.
    for month, batch in tickets[tickets.month > 3].groupby("month").text:
        pipe = joblib.load(file)
        vectorizer, tree = pipe[0], pipe[1]
        tree.partial_fit(vectorizer.partial_fit(batch).transform(batch), grow=True)
        print(f"Month {month}: {len(batch)} documents, {len(tree.new_clusters_)} new theme(s)")
        for cluster in tree.new_clusters_:
            words = top_words(pipe, 5)[cluster]
            print(f"  {np.sum(tree.labels_ == cluster)} documents on {', '.join(words)}")
            tree = tree.rename({cluster: f"New in month {month}: {words[0]}"})
        # Store ids: unlike numbers, they survive later merges and drops.
        tickets.loc[batch.index, "cluster_id"] = tree.cluster_ids_[tree.labels_]
        joblib.dump(make_pipeline(vectorizer, tree), file)

pipe = make_pipeline(vectorizer, tree)
print("", export_text(pipe), sep="\n")

described = zip(tree.cluster_ids_, tree.cluster_names_, top_words(pipe, 2), strict=True)
titles = {id_: name or ", ".join(words) for id_, name, words in described}
shares = pd.crosstab(tickets.month, tickets.cluster_id, normalize="index").rename(columns=titles)
axes = shares.plot.bar(stacked=True, rot=0, ylabel="share of documents", figsize=(8, 4))
axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, reverse=True)
plt.savefig(sys.argv[1] if len(sys.argv) > 1 else "months.png", bbox_inches="tight")
