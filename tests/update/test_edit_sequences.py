"""Any sequence of edits, updates, cuts and saves leaves a sound tree."""

import copy
import pickle
import warnings
from functools import cache

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import cut_tree, is_valid_linkage
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from sklearn_hmom import HierarchicalMoMClustering, export_html, export_text, topic_info
from sklearn_hmom._model.tree import leaf_paths
from sklearn_hmom.datasets import make_single_topic

CORPUS = make_single_topic(600, n_words=120, n_topics=8, document_length=25, random_state=0)
X = CORPUS.data
# Short documents lie on borders and ties.
PROBES = np.vstack([X[:60].toarray(), np.random.default_rng(0).poisson(0.02, (140, 120))])
PROBES = PROBES[PROBES @ X[CORPUS.target < 6].toarray().any(axis=0) > 0]  # with a known word
picks = st.integers(0, 99)


@cache
def first_model(refine):
    return HierarchicalMoMClustering(4, refine=refine).fit(X[CORPUS.target < 6])


class Edits(RuleBasedStateMachine):
    @initialize(refine=st.sampled_from([True, True, False]))
    def fit(self, refine):
        self.model, self.retired, self.names = copy.deepcopy(first_model(refine)), set(), {}

    def ids(self):
        return self.model.cluster_ids_[self.model.predict(PROBES)]

    def become(self, model, named=()):
        """Take the edited model, in which only the documents of the `named` ids may have moved."""
        before, old_ids = self.ids(), set(self.model.cluster_ids_)
        self.model = model
        stays = ~np.isin(before, named)
        assert_array_equal(self.ids()[stays], before[stays])
        self.retired |= old_ids - set(model.cluster_ids_)
        return self.ids()[~stays]

    @rule(pick=picks, n_parts=st.integers(2, 3), step=st.integers(1, 3))
    def split(self, pick, n_parts, step):
        cluster, old_ids = pick % self.model.n_clusters_, self.model.cluster_ids_
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                model = self.model.split(cluster, X[::step], n_clusters=n_parts)
        except ValueError as error:
            if "divide" not in str(error):
                raise
        else:
            moved = self.become(model, old_ids[cluster])
            assert not np.isin(moved, np.delete(old_ids, cluster)).any()

    @rule(chosen=st.sets(picks, min_size=2, max_size=3))
    def merge(self, chosen):
        clusters = sorted({pick % self.model.n_clusters_ for pick in chosen})
        if len(clusters) > 1:
            ids = self.model.cluster_ids_[clusters]
            assert (self.become(self.model.merge(clusters), ids) == ids[0]).all()
            self.names.pop(ids[0], None)

    @precondition(lambda self: self.model.n_clusters_ > 1)
    @rule(pick=picks)
    def drop(self, pick):
        cluster = pick % self.model.n_clusters_
        self.become(self.model.drop(cluster, X), self.model.cluster_ids_[cluster])

    @rule(pick=picks)
    def rename(self, pick):
        cluster = pick % self.model.n_clusters_
        self.become(self.model.rename({cluster: f"name{self.model.cluster_ids_[cluster]}x"}))
        self.names[self.model.cluster_ids_[cluster]] = f"name{self.model.cluster_ids_[cluster]}x"

    @rule(pick=picks)
    def cut(self, pick):
        size = max(self.model.n_clusters_ - pick % 3, 1)
        top, leaves = self.model.cut(size), self.model.predict(PROBES)
        if size < self.model.n_clusters_:
            groups = cut_tree(self.model.to_linkage(), size).ravel()
            assert adjusted_rand_score(groups[leaves], top.predict(PROBES)) == 1
        self.become(top, self.model.cluster_ids_)
        self.names.clear()

    @precondition(lambda self: self.model.refine)
    @rule(start=st.integers(0, 400), size=st.sampled_from([0, 1, 200]), grow=st.booleans())
    def update(self, start, size, grow):
        ids = self.model.cluster_ids_
        self.model.partial_fit(X[start : start + size], grow=grow)
        assert_array_equal(np.delete(self.model.cluster_ids_, self.model.new_clusters_), ids)

    @precondition(lambda self: self.model.refine)
    @rule(pick=picks, start=st.integers(0, 59), size=st.sampled_from([1, 9]), opens=st.booleans())
    def move(self, pick, start, size, opens):
        name = f"new{self.model._model.taxonomy.next_id}x"
        rows, to = X[start : start + size], name if opens else pick % self.model.n_clusters_
        self.model = self.model.move(rows, to)
        assert_array_equal(self.model.predict(rows), self.model.n_clusters_ - 1 if opens else to)

    @rule()
    def save(self):
        self.become(pickle.loads(pickle.dumps(self.model)))

    @invariant()
    def ids_and_names_last(self):
        names = dict(zip(self.model.cluster_ids_, self.model.cluster_names_, strict=True))
        assert len(names) == self.model.n_clusters_
        assert not self.retired & names.keys()
        assert all(names[id_] == name for id_, name in self.names.items() if id_ in names)

    @invariant()
    def the_tree_is_valid(self):
        tree = self.model.tree_
        tree.check()
        sizes = tree.n_node_samples
        assert_array_equal(sizes[tree.leaves] @ leaf_paths(tree), sizes)
        assert len(tree.leaves) == 1 or is_valid_linkage(self.model.to_linkage())

    @invariant()
    def probabilities_sum_to_1(self):
        model = self.model
        for rows in (model.transform(PROBES), model.components_, model.weights_[None]):
            assert rows.min() >= 0
            assert_allclose(rows.sum(axis=1), 1)
        assert np.isfinite(model.score_samples(PROBES) + model.outlier_scores(PROBES)).all()

    def teardown(self):
        if hasattr(self, "model"):
            assert len(topic_info(self.model, X[:50])) == self.model.n_clusters_
            for view in (export_text(self.model), export_html(self.model)):
                assert all(name in view for name in self.model.cluster_names_ if name)


TestEdits = Edits.TestCase
TestEdits.settings = settings(
    max_examples=10, stateful_step_count=15, deadline=None, suppress_health_check=list(HealthCheck)
)
