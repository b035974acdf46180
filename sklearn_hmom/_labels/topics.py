"""Choose and fit the trees of a classifier."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from .._hierarchical import HierarchicalMoMClustering
from .._utils.typing import Floats, Seed, Sparse
from .documents import Documents
from .features import Describer, build_describer

# Leaves per class, and the fewest leaves, of each tree. Coarse trees carry a label far, fine ones
# part classes that lie close, and their errors differ. The first tree is the one that is shown.
TREE_SIZES = (2, 8), (1, 2), (4, 40), (8, 120)
MAX_LEAVES = 400
MIN_PER_LEAF = 4  # documents, and words
# With this many labels per class, words do the work and the first tree is enough.
MANY_LABELS = 500


def fit_topics(
    counts: Sparse, weights: Floats, documents: Documents, seed: Seed, n_jobs: int | None
) -> tuple[HierarchicalMoMClustering, Describer]:
    """Return the tree to show, and what turns counts into features."""
    labels = documents.labeled().labels
    n_classes, rng = int(labels.max()) + 1, check_random_state(seed)
    _, frequencies = np.unique(counts[documents.rows].indices, return_counts=True)
    supported = min(len(documents.rows), len(frequencies)) // MIN_PER_LEAF
    most = min(max(supported, n_classes), MAX_LEAVES)
    sizes = list(
        dict.fromkeys(min(max(each * n_classes, least), most) for each, least in TREE_SIZES)
    )
    with warnings.catch_warnings():
        # The user asked for no number of topics, so fewer are no news.
        warnings.simplefilter("ignore", ConvergenceWarning)
        trees = [
            HierarchicalMoMClustering(
                size, random_state=int(rng.randint(2**31 - 1)), n_jobs=n_jobs
            ).fit(counts, sample_weight=weights)
            for size in (sizes if len(labels) < MANY_LABELS * n_classes else sizes[:1])
        ]
    return trees[0], build_describer(
        [tree._model for tree in trees], frequencies, counts, documents
    )
