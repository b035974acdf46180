"""Cluster vectors that are not text: handwritten digits.

Each image is a vector of 64 values, which LandmarkVectorizer turns into counts. The values are
themselves counts of inked pixels, so the tree can also take them as they are. Needs Matplotlib.

The data, by E. Alpaydin and C. Kaynak, comes with scikit-learn.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy.cluster.hierarchy import dendrogram
from sklearn.cluster import AgglomerativeClustering, BisectingKMeans, KMeans
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.pipeline import make_pipeline

from sklearn_hmom import SIDIWO, HierarchicalMoMClustering, LandmarkVectorizer

N_DIGITS = 10
N_LEAVES = 16  # more than there are digits, since people write some of them in several ways


def compare(X, digits):
    models = {
        "Landmarks + tree": make_pipeline(
            LandmarkVectorizer(), HierarchicalMoMClustering(N_DIGITS)
        ),
        "Landmarks + SIDIWO": make_pipeline(LandmarkVectorizer(), SIDIWO(N_DIGITS)),
        "Tree on the pixels": HierarchicalMoMClustering(N_DIGITS),
        "KMeans": KMeans(N_DIGITS, n_init=10, random_state=0),
        "BisectingKMeans": BisectingKMeans(N_DIGITS, random_state=0),
        "AgglomerativeClustering": AgglomerativeClustering(N_DIGITS),
    }
    print(f"| With {N_DIGITS} clusters | NMI | ARI |\n|---|---|---|")
    for name, model in models.items():
        labels = model.fit_predict(X)
        nmi, ari = normalized_mutual_info_score(digits, labels), adjusted_rand_score(digits, labels)
        print(f"| {name} | {nmi:.3f} | {ari:.3f} |")


def draw(model, X, digits):
    """Draw the tree above each leaf's mean image, commonest digit and size."""
    figure = plt.figure(figsize=(12, 4.5), layout="constrained")
    grid = figure.add_gridspec(2, model.n_clusters_, height_ratios=[3, 1])
    top = figure.add_subplot(grid[0, :])
    top.set_title("A topic tree of handwritten digits, found without their labels")
    layout = dendrogram(model.to_linkage(), ax=top, no_labels=True, color_threshold=0)
    top.axis("off")
    for column, cluster in enumerate(layout["leaves"]):
        members = model.labels_ == cluster
        counts = np.bincount(digits[members])
        caption = f"{counts.argmax()}: {counts.max() / counts.sum():.0%}\n{counts.sum()} images"
        ax = figure.add_subplot(grid[1, column], anchor="N", xticks=[], yticks=[])
        ax.imshow(X[members].mean(axis=0).reshape(8, 8), cmap="Greys")
        ax.set_xlabel(caption, fontsize=8)
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=".", help="the folder for the figure")
    folder = parser.parse_args().output
    folder.mkdir(parents=True, exist_ok=True)

    X, digits = load_digits(return_X_y=True)
    compare(X, digits)
    path = folder / "digits.png"
    pipe = make_pipeline(LandmarkVectorizer(), HierarchicalMoMClustering(N_LEAVES)).fit(X)
    draw(pipe[-1], X, digits).savefig(path, dpi=90)
    print(f"\nSaved {path}")


if __name__ == "__main__":
    main()
