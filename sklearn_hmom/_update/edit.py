"""Join, divide and remove clusters. Documents show how a cluster's counts are to be shared out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from .._data.block import Block, has_words
from .._data.corpus import Corpus
from .._fit import fit_hierarchy
from .._fit.options import FitOptions, prepare
from .._model.routing import DROPPED, Routing
from .._model.statistics import Statistics
from .._model.taxonomy import Named, Taxonomy
from .._model.topic_model import TopicModel
from .._model.tree import Draft, Tree, prune
from .._numeric.sparse import divide, total_by_label
from .._refine.assign import assign, sizes_and_labels
from .._utils.checks import find_name
from .._utils.typing import Floats, Ints, Sparse
from .._utils.warning import warn
from .arguments import check_cut, check_name
from .naming import with_distinct_names
from .recount import apportion, recounted
from .shape import reshaped

ENOUGH_TO_SHARE_OUT = 10  # documents; with fewer, a share can be off by over a third


def merge_clusters(
    model: TopicModel, groups: Sequence[list[int]], name: str | None = None
) -> tuple[TopicModel, Ints]:
    """Join each group of sorted clusters where its largest stands. Also return the new numbers."""
    check_name("the merged cluster", name)
    if name is not None and len(groups) > 1:
        raise ValueError(
            "One name cannot serve several groups. Merge them in turn, or rename them."
        )
    taxonomy, draft, places = model.taxonomy, Draft(model.hierarchy), np.arange(model.n_clusters)
    for group in groups:
        clusters, by_size = places[group].tolist(), places[_largest_first(model, group)].tolist()
        host = taxonomy.other if taxonomy.other in clusters else by_size[0]
        assert host is not None
        kept = name or _merged_name(taxonomy, by_size)
        taxonomy = taxonomy.joined(clusters, host, kept, kept is not None)
        draft.join(clusters, host)
        places[group] = clusters[0]
        places = np.unique(places, return_inverse=True)[1]
    if taxonomy.other is not None and len(taxonomy.themes) == 1:
        raise ValueError(f"That would send every theme to {taxonomy.names[0]!r}. Leave one out.")
    return _joined(model, places, draft.finish(), with_distinct_names(taxonomy, model.taxonomy))


def _merged_name(taxonomy: Taxonomy, by_size: list[int]) -> str | None:
    """Return the user's name for the node of just these clusters, or else for the largest."""
    themes = [taxonomy.themes[cluster] for cluster in by_size]
    ids = {theme.id for theme in themes}
    nodes = [each for each in taxonomy.groups if not each.is_category and set(each.members) == ids]
    candidates: list[Named] = [*nodes, *themes]
    return next((each.name for each in candidates if each.is_given), None)


def cut_tree(
    model: TopicModel, n_clusters: int | None, depth: int | None
) -> tuple[TopicModel, Ints]:
    """Undo the last splits, or the deepest. Other stays. Also return each cluster's new number."""
    tree, taxonomy = model.hierarchy, model.taxonomy
    n_above = int(taxonomy.other is not None)  # the split that sets Other apart is not counted
    if (n_clusters is None) == (depth is None):
        raise ValueError("Pass exactly one of n_clusters and depth: cut(4) or cut(depth=2).")
    if n_clusters is not None:
        check_cut("n_clusters", n_clusters, 1, model.n_clusters)
        kept = np.arange(len(tree.splits)) < n_clusters - 1 + n_above
    elif depth is not None:
        check_cut("depth", depth, 0, int(tree.depth.max()))
        kept = tree.depth[tree.splits] < depth + n_above
    pruned, places = prune(tree, kept)
    ids = taxonomy.ids
    for place in np.flatnonzero(np.bincount(places) > 1):
        by_size = _largest_first(model, np.flatnonzero(places == place).tolist())
        taxonomy = _cut_to_one(taxonomy, [taxonomy.clusters[id_] for id_ in ids[by_size].tolist()])
    return _joined(model, places, pruned, taxonomy)


def _cut_to_one(taxonomy: Taxonomy, by_size: list[int]) -> Taxonomy:
    """Join the themes of a node under its name, or under that of the theme they were split from."""
    themes = [taxonomy.themes[cluster] for cluster in by_size]
    ids = {theme.id for theme in themes}
    whole = [theme for theme in themes if theme.part_of not in ids]
    groups = [group for group in taxonomy.groups if set(group.members) == ids]
    candidates: list[Named] = [
        *(group for group in groups if not group.is_category),
        *(theme for theme in whole if len(whole) == 1 and theme.is_given),
        *groups,
    ]
    others = [theme.name for theme in taxonomy.themes if theme.id not in ids]
    named = next((e for e in candidates if e.name and find_name(e.name, others) is None), None)
    spans_categories = len(set(taxonomy.category_of[by_size])) > 1
    name, is_given = (None, False) if named is None else (named.name, named.is_given)
    taxonomy = taxonomy.joined(sorted(by_size), by_size[0], name, is_given)
    return taxonomy.in_category([min(by_size)], None) if spans_categories else taxonomy


def _largest_first(model: TopicModel, clusters: list[int]) -> list[int]:
    return sorted(clusters, key=lambda cluster: -model.topics.weights[cluster])


def _joined(
    model: TopicModel, places: Ints, tree: Tree, taxonomy: Taxonomy
) -> tuple[TopicModel, Ints]:
    n_rows = total_by_label(places, model.n_rows * 1.0).astype(np.intp)
    return reshaped(replace(model.grouped(places), taxonomy=taxonomy), tree, n_rows), places


def fit_parts(inside: Corpus, cluster: int, options: FitOptions) -> TopicModel:
    """Fit a tree to the documents of a cluster."""
    if not inside.sum(has_words):
        raise ValueError(
            f"No document of X that has words falls in cluster {cluster}, so there is nothing to "
            "divide it by. Pass the documents that the model was fitted on, or others like them."
        )
    options = replace(options, max_depth=None, alpha0=0.0, least_clusters=2, two_levels=False)
    parts = fit_hierarchy(prepare(inside.map(Block.placing, None), options)).model
    if parts.n_clusters == 1:
        raise ValueError(
            f"X cannot divide cluster {cluster}: its {parts.n_rows.sum()} rows there are too few "
            "or too alike. Pass more of its documents, or lower min_cluster_size."
        )
    if parts.n_clusters < (options.n_clusters or 2):
        warn(
            f"Found {parts.n_clusters} of the {options.n_clusters} parts asked for: the documents "
            f"of cluster {cluster} are too few or too alike for more. Ask for fewer, or give more.",
            ConvergenceWarning,
        )
    return parts


def split_cluster(
    model: TopicModel, cluster: int, corpus: Corpus, options: FitOptions
) -> TopicModel:
    """Fit a tree to the cluster's documents, and hang it in the cluster's place."""
    inside = _documents_of(model, cluster, corpus)
    parts = fit_parts(inside, cluster, options)
    unplaced = inside.map(Block.placing, None).map(parts.vocabulary.encode)
    sizes, _ = sizes_and_labels(unplaced, parts.assigner.labels, parts.n_clusters)
    order = np.argsort(-sizes, kind="stable")
    numbers = np.empty_like(order)
    numbers[order] = [cluster, *range(model.n_clusters, model.n_clusters + len(order) - 1)]

    (stage,) = parts.assigner.stages
    stage = replace(stage, vocabulary=parts.vocabulary, targets=numbers[stage.targets])
    draft, theme = Draft(model.hierarchy), model.taxonomy.themes[cluster]
    draft.graft(cluster, parts.hierarchy, numbers)
    taxonomy = model.taxonomy.with_themes([None] * (len(order) - 1), part_of=theme.id)
    taxonomy = taxonomy if theme.is_given else taxonomy.changing(cluster, name=None)
    routing, places = model.assigner.divided(cluster, stage), np.arange(model.n_clusters)
    shared, n_rows = _share_out(model, cluster, inside, routing, places)
    return reshaped(replace(shared, taxonomy=taxonomy), draft.finish(), n_rows)


def drop_cluster(model: TopicModel, cluster: int, corpus: Corpus) -> tuple[TopicModel, Ints]:
    """Remove a cluster, whose documents go to their next best. Also return the new numbers."""
    taxonomy = model.taxonomy
    if cluster == taxonomy.other:
        raise ValueError(
            f"{taxonomy.names[cluster]!r} cannot be dropped, since it holds what fits no theme. "
            "Split it to find themes there, or fit with other=None to give every document one."
        )
    kept_apart = [] if taxonomy.other is None else [taxonomy.other]
    if not np.delete(model.assigner.leads_to(0), [cluster, *kept_apart], axis=1).any():
        raise ValueError(
            "The last cluster cannot be dropped, since its documents would have nowhere to "
            "go. Split it first, or fit a new model."
        )
    places = np.insert(np.arange(model.n_clusters - 1), cluster, DROPPED)
    inside = _documents_of(model, cluster, corpus).map(Block.placing, None)
    _check_enough_to_share_out(model, cluster, inside)
    draft = Draft(model.hierarchy)
    draft.remove(cluster)
    shared, n_rows = _share_out(model, cluster, inside, model.assigner.redirected(places), places)
    dropped = replace(shared, taxonomy=taxonomy.without(cluster))
    return reshaped(dropped, draft.finish(), n_rows), places


def _check_enough_to_share_out(model: TopicModel, cluster: int, inside: Corpus) -> None:
    n_found, size = (
        inside.sum(_n_with_words),
        min(model.n_rows[cluster], model.statistics.sizes[cluster]),
    )
    remedy = "Pass the documents that the model was fitted on, or a random sample of them."
    if size and not n_found:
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


def _documents_of(model: TopicModel, cluster: int, corpus: Corpus) -> Corpus:
    return corpus.map(model.vocabulary.encode).map(_rows_in, model.assigner, cluster).cache()


def _rows_in(block: Block, routing: Routing, cluster: int) -> Block:
    return block.take((routing.labels(block) == cluster) & (block.weights > 0))


def _share_out(
    model: TopicModel, cluster: int, inside: Corpus, routing: Routing, places: Ints
) -> tuple[TopicModel, Ints]:
    """Hand a cluster's counts to the clusters where its documents, `inside`, now go.

    Totals are kept, so X may be a sample of the training documents, or other ones. Any other
    cluster c becomes number `places[c]`. Also return each cluster's number of rows.
    """
    n_clusters = routing.n_clusters
    found = assign(inside, routing.labels, n_clusters)
    others = np.delete(np.arange(model.n_clusters), cluster)
    ones = np.ones(len(others), dtype=np.intp)
    moves = sparse.csr_array((ones, (places[others], others)), (n_clusters, model.n_clusters))

    def shared(old: Statistics, evidence: Statistics) -> Statistics:
        counts = moves @ old.counts + _divided(old.counts[[cluster]], evidence)
        shares = divide(evidence.sizes, evidence.sizes.sum())
        return Statistics(counts.sorted_indices(), moves @ old.sizes + old.sizes[cluster] * shares)

    votes = np.bincount(found.labels if len(found.labels) else [0], minlength=n_clusters)
    n_rows = moves @ model.n_rows + apportion(model.n_rows[cluster], votes)
    return replace(recounted(model, found, shared), assigner=routing), n_rows


def _divided(row: Sparse, evidence: Statistics) -> Sparse:
    """Divide each word's count as the evidence does; by mass where the evidence lacks the word."""
    counts, seen = row.toarray()[0], evidence.counts.sum(axis=0)
    by_word = evidence.counts.copy()
    by_word.data *= divide(counts, seen).take(by_word.indices)
    shares: Floats = divide(evidence.masses, evidence.masses.sum())
    by_mass = sparse.csr_array(shares[:, None]) @ sparse.csr_array((counts * (seen == 0))[None])
    return by_word + by_mass
