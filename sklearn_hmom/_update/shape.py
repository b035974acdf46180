"""Keep a tree's shape in step with its clusters, categories and named groups."""

from dataclasses import replace

import numpy as np

from .._model.statistics import Statistics
from .._model.taxonomy import Taxonomy
from .._model.topic_model import TopicModel
from .._model.tree import Draft, Tree, common_node, leaf_paths, measured
from .._numeric.sparse import divide, row_sums, with_values
from .._utils.typing import Floats, Ints

MAX_CATEGORIES = 12  # more do not fit a reader's overview


def reshaped(model: TopicModel, tree: Tree, n_rows: Ints) -> TopicModel:
    """Return the model with a tree over its clusters, in which every category is a node."""
    taxonomy = _following(model.taxonomy, tree, may_grow=True)
    if taxonomy.categories:
        draft = Draft(tree)
        draft.arrange(taxonomy.category_of, model.topics.weights, taxonomy.other)
        taxonomy = _following(taxonomy, tree := draft.finish(), may_grow=False)
    return replace(model, tree=measured(tree, n_rows, model.topics.counts), taxonomy=taxonomy)


def _following(taxonomy: Taxonomy, tree: Tree, *, may_grow: bool) -> Taxonomy:
    """Keep the named groups that still have a node of their own, with all the themes below it."""
    named = [group for group in taxonomy.groups if not group.is_category]
    if not named:
        return taxonomy
    below, by_node = leaf_paths(tree).T.tocsr(), {}
    for group in named:  # where two have come to share a node, the later one was the lower
        node = common_node(tree, taxonomy.clusters_in(group))
        members = tuple(sorted(taxonomy.ids[below[[node]].indices].tolist()))
        if len(members) > 1 and (may_grow or len(members) == len(group.members)):
            by_node[node] = replace(group, members=members)
    return replace(taxonomy, groups=(*taxonomy.categories, *(by_node[n] for n in sorted(by_node))))


def with_empty_clusters(model: TopicModel, names: list[str | None]) -> TopicModel:
    """Append clusters that have no documents yet. `with_new_leaves` puts them in the tree."""
    n_clusters, topics = model.n_clusters + len(names), model.topics
    padded = Statistics(topics.counts, topics.weights).padded(n_clusters)
    smoothing = np.pad(topics.smoothing, (0, len(names)), constant_values=1)
    return replace(
        model,
        statistics=model.statistics.padded(n_clusters),
        usage=model.usage and model.usage.padded(n_clusters),
        topics=replace(topics, counts=padded.counts, weights=padded.sizes, smoothing=smoothing),
        assigner=replace(model.assigner, n_clusters=n_clusters),
        taxonomy=model.taxonomy.with_themes(names),
    )


def with_new_leaves(model: TopicModel, n_rows: Ints | None = None) -> TopicModel:
    """Give each cluster that the tree lacks a leaf, and a category, by those most like it."""
    tree, taxonomy = model.hierarchy, model.taxonomy
    if len(tree.leaves) < model.n_clusters:
        cosines = similarities(model)
        for cluster in range(len(tree.leaves), model.n_clusters):
            draft = Draft(tree)
            draft.add_beside(_sibling(tree, cosines[: cluster + 1, :cluster]))
            tree = draft.finish()
            if taxonomy.categories and taxonomy.category_of[cluster] < 0:
                taxonomy = _categorized(taxonomy, cluster, cosines)
    return reshaped(
        replace(model, taxonomy=taxonomy), tree, model.n_rows if n_rows is None else n_rows
    )


def similarities(model: TopicModel) -> Floats:
    """Return the cosines between clusters' document counts, each word over the root of its total.

    No document is compared with itself in a row's norm. That removes the noise which makes small
    clusters look unlike everything.
    """
    counts, one_document = model.document_counts.counts, model.document_counts.one_document
    factors = divide(1.0, np.sqrt(counts.sum(axis=0) + one_document))
    if model.word_weights is not None:
        factors *= model.word_weights
    factors = factors.take(counts.indices)
    profiles = with_values(counts, counts.data * factors)
    others = np.maximum(counts.data - one_document, 0) * factors
    norms = np.sqrt(row_sums(counts, profiles.data * others))
    return divide((profiles @ profiles.T).toarray(), np.outer(norms, norms))


def _sibling(tree: Tree, cosines: Floats) -> int:
    """Climb from the leaf most like the last row, while a node is more like its own sibling."""
    below = leaf_paths(tree).T.tocsr()
    node = int(tree.leaves[cosines[-1].argmax()])
    while node > 0:
        parent = int(tree.parent[node])
        sibling = tree.children_left[parent] + tree.children_right[parent] - node
        own, other = below[[node]].indices, below[[sibling]].indices
        if cosines[-1, own].mean() >= cosines[np.ix_(own, other)].mean():
            break
        node = parent
    return node


def _categorized(taxonomy: Taxonomy, cluster: int, cosines: Floats) -> Taxonomy:
    """Put a theme in its nearest category, if it is more like a member than like an outsider."""
    labels = taxonomy.category_of
    known = np.flatnonzero((labels >= 0) & (taxonomy.ids != taxonomy.other_id))
    labels, among = labels[known], cosines[np.ix_(known, known)]
    means = np.bincount(labels, cosines[cluster, known]) / np.bincount(labels).clip(1)
    nearest = int(labels[means[labels].argmax()])
    inside = among[np.equal.outer(labels, labels) & ~np.eye(len(known), dtype=bool)]
    across = among[np.not_equal.outer(labels, labels)]
    is_near = inside.size and across.size and 2 * means[nearest] >= inside.mean() + across.mean()
    joins = is_near or len(set(labels)) >= MAX_CATEGORIES
    return taxonomy.in_category([cluster], taxonomy.categories[nearest] if joins else None)
