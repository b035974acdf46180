"""Split and drop clusters. Documents show how the cluster's counts are to be shared out."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from .._data.block import Block, has_blanks, has_words
from .._data.corpus import Corpus
from .._fit import fit_hierarchy
from .._fit.options import Fit, FitOptions, prepare
from .._model.mixture import estimate_mixture
from .._model.routing import DROPPED, Routing
from .._model.statistics import Statistics
from .._model.topic_model import TopicModel
from .._model.tree import Draft, Tree, measured, with_heirs
from .._numeric.sparse import divide
from .._refine.assign import assign, sizes_and_labels
from .._utils.typing import Floats, Ints, Sparse
from .._utils.warning import warn

ENOUGH_TO_SHARE_OUT = 10  # documents; with fewer, a share can be off by over a third


def split_cluster(model: TopicModel, cluster: int, corpus: Corpus, options: FitOptions) -> Fit:
    """Fit a tree to the cluster's documents, and hang it in the cluster's place."""
    assert model.tree is not None
    inside = corpus.map(_rows_in, model.assigner, cluster).cache()
    if not inside.sum(has_words):
        raise ValueError(
            f"No document of X that has words falls in cluster {cluster}, so there is nothing to "
            "divide it by. Pass the documents that the model was fitted on, or others like them."
        )
    parts = fit_hierarchy(prepare(inside, options)).model
    assert parts.tree is not None
    if parts.n_clusters == 1:
        raise ValueError(
            f"X cannot divide cluster {cluster}: its {parts.tree.n_node_samples[0]} rows there "
            "are too few or too alike. Pass more of its documents, or lower min_cluster_size."
        )
    sizes, _ = sizes_and_labels(
        inside.map(parts.vocabulary.encode), parts.assigner.labels, parts.n_clusters
    )
    order = np.argsort(-sizes, kind="stable")
    numbers = np.empty_like(order)
    numbers[order] = [cluster, *range(model.n_clusters, model.n_clusters + len(order) - 1)]

    (stage,) = parts.assigner.stages
    stage = replace(stage, vocabulary=parts.vocabulary, targets=numbers[stage.targets])
    assigner = model.assigner.divided(cluster, stage)
    draft = Draft(model.tree)
    draft.graft(cluster, parts.tree, numbers)
    places = np.arange(model.n_clusters)
    edited = _share_out(model, cluster, inside, assigner, draft.finish(), places)
    return labeling(edited, corpus)


def drop_cluster(model: TopicModel, cluster: int, corpus: Corpus) -> Fit:
    """Remove a cluster. Its documents go to their next-best cluster."""
    assert model.tree is not None
    places = np.insert(np.arange(model.n_clusters - 1), cluster, DROPPED)
    assigner = model.assigner.redirected(places)
    inside = corpus.map(_rows_in, model.assigner, cluster).cache()
    _check_enough_to_share_out(model, cluster, inside)
    draft = Draft(model.tree)
    draft.remove(cluster)
    tree = with_heirs(draft.finish(), model.tree, places)
    return labeling(_share_out(model, cluster, inside, assigner, tree, places), corpus)


def _check_enough_to_share_out(model: TopicModel, cluster: int, inside: Corpus) -> None:
    assert model.tree is not None
    n_found = inside.sum(_n_with_words)
    size = min(
        model.tree.n_node_samples[model.tree.leaves[cluster]], model.statistics.sizes[cluster]
    )
    remedy = "Pass the documents that the model was fitted on, or a random sample of them."
    if not n_found:
        raise ValueError(
            f"No document of X that has words falls in cluster {cluster}, so nothing shows where "
            f"its size and words should go. {remedy} With none at hand, merge it into another."
        )
    if n_found < min(size / 2, ENOUGH_TO_SHARE_OUT):
        warn(
            f"Only {n_found} documents of X fall in cluster {cluster}, and they decide where all "
            f"its size and words go, so those of other clusters may be off. {remedy}",
        )


def _n_with_words(block: Block) -> int:
    return int(np.count_nonzero(block.lengths))


def labeling(model: TopicModel, corpus: Corpus) -> Fit:
    """Return an edited model with the labels of X. Its empty rows stay where these put them."""
    model = model.with_blanks_in_largest()
    labels = corpus.per_row(model.assigner.labels)
    return Fit(replace(model, has_blanks=model.has_blanks or corpus.sum(has_blanks)), labels)


def _rows_in(block: Block, assigner: Routing, cluster: int) -> Block:
    return block.take((assigner.labels(block) == cluster) & (block.weights > 0))


def _share_out(
    model: TopicModel, cluster: int, inside: Corpus, assigner: Routing, tree: Tree, places: Ints
) -> TopicModel:
    """Hand a cluster's counts to the clusters where its documents, `inside`, now go.

    Totals are kept, so X may be a sample of the training documents, or other ones. Any other
    cluster c becomes number `places[c]`.
    """
    assert model.tree is not None
    n_clusters = assigner.shape[0]
    found = assign(inside, assigner.labels, n_clusters)
    others = np.delete(np.arange(model.n_clusters), cluster)
    ones = np.ones(len(others), dtype=np.intp)
    moves = sparse.csr_array((ones, (places[others], others)), (n_clusters, model.n_clusters))

    def shared(old: Statistics, evidence: Statistics) -> Statistics:
        counts = moves @ old.counts + _divided(old.counts[[cluster]], evidence)
        sizes = moves @ old.sizes + old.sizes[cluster] * evidence.sizes / evidence.sizes.sum()
        return Statistics(counts.sorted_indices(), sizes)

    old = model.topics
    topics = estimate_mixture(shared(Statistics(old.counts, old.weights), found.statistics))
    smoothing = np.where(found.statistics.sizes > 0, topics.smoothing, moves @ old.smoothing)
    n_rows = model.tree.n_node_samples[model.tree.leaves]
    n_found = np.bincount(found.labels, minlength=n_clusters)
    return replace(
        model,
        statistics=shared(model.statistics, found.statistics),
        usage=None if model.usage is None else shared(model.usage, found.usage),
        topics=replace(topics, smoothing=smoothing, background=old.background),
        assigner=assigner,
        tree=measured(tree, moves @ n_rows + _apportion(n_rows[cluster], n_found), topics.counts),
    )


def _divided(row: Sparse, evidence: Statistics) -> Sparse:
    """Divide each word's count as the evidence does; by mass where the evidence lacks the word."""
    counts, seen = row.toarray()[0], evidence.counts.sum(axis=0)
    by_word = evidence.counts.copy()
    by_word.data *= divide(counts, seen).take(by_word.indices)
    shares: Floats = evidence.masses / evidence.masses.sum()
    by_mass = sparse.csr_array(shares[:, None]) @ sparse.csr_array((counts * (seen == 0))[None])
    return by_word + by_mass


def _apportion(total: int, votes: Ints) -> Ints:
    """Return whole numbers in proportion to the votes, which add up to the total."""
    seats: Ints = np.diff(votes.cumsum() * total // votes.sum(), prepend=0)
    return seats
