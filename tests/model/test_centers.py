"""Labels are found in single precision, and must be those that double precision gives."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from sklearn_hmom._data.block import Block
from sklearn_hmom._model.centers import Centers
from sklearn_hmom._model.statistics import Statistics
from sklearn_hmom._numeric.compiled import available_builds, using


@pytest.mark.parametrize("build", available_builds())
@pytest.mark.parametrize("scale", [1e-42, 1e-20, 1, 1e30, 1e38])
@pytest.mark.parametrize("difference", [0, 1e-7, 1e-4, 1])
@pytest.mark.parametrize("n_clusters", [1, 11])
def test_labels_follow_the_logits_however_near_the_tie(build, scale, difference, n_clusters):
    rng = np.random.default_rng(0)
    counts = rng.uniform(1, 9, 50) * (1 + difference * rng.random((n_clusters, 50)))
    centers = Centers(Statistics(sparse.csr_array(counts), rng.uniform(1, 9, n_clusters)), 1.0)
    rows = rng.poisson(rng.choice([0, 0.1, 5], (300, 1)), (300, 50)) * float(scale)
    block = Block(sparse.csr_array(rows), np.ones(300))
    with using(build):
        assert_array_equal(centers.labels(block), centers.logits(block).argmax(axis=1))
