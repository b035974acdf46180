"""Group clusters into a few categories."""

import numpy as np

from .._numeric.sparse import without_gaps
from .._refine.merge import Merger
from .._refine.reassign import Partition
from .._utils.typing import Ints
from .options import Settings

LEAST, MOST = 3, 12


def categories_of(partition: Partition, settings: Settings) -> Ints:
    """Return each cluster's category, which is one of the top log2(clusters) branches."""
    n_categories = int(np.clip(np.ceil(np.log2(partition.n_clusters)), LEAST, MOST))
    merger = Merger(partition, settings.tree_evenness, settings.min_confusion)
    merger.merge_down(n_categories, 0.0, strict=False)
    return without_gaps(merger.group)
