"""Bring a coder's sums, ledger and generated names in line with its rules, after any change."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._data.block import UNPLACED
from .._data.parts import Parts
from .._describe.names import name_nodes
from .._describe.nodes import outline_of
from .._model.statistics import Statistics
from .._update.recount import Sums, sums_of, transferred
from .._update.shape import with_new_leaves
from .._utils.checks import find_name
from .._utils.typing import Ints
from .coder import Coder, Codes, Rules
from .ledger import Clauses, Ledger
from .reading import Reading

MAX_SAMPLED = 50_000  # distinct rows, from which names take their phrases and the scope its words

# Gives the cluster whose sums hold each row's words so far, or UNPLACED if none does.
Homes = Callable[[Reading, Codes], Ints]


class Coded(NamedTuple):
    """The outcome of a fit or an edit."""

    coder: Coder
    labels: Ints  # of the documents of X


def count(coder: Coder, readings: Parts[Reading], homes: Homes | None) -> tuple[Coded, Ledger]:
    """Code X, and carry each row's words from its home to its cluster. Also return X's ledger."""
    # Dask's workers need the vectorizer only for clauses.
    rules = coder if coder.reader.by_passage else Rules(coder.model, coder.scope)
    labels, ledger, left, came = readings.sum(_count_part, rules, homes)
    if homes is not None and came[0].sizes.any():
        coder = replace(coder, model=transferred(coder.model, Sums(*left), Sums(*came)))
    return Coded(coder, np.concatenate(labels)), ledger


def _count_part(
    rows: Reading, rules: Rules, homes: Homes | None
) -> tuple[list[Ints], Ledger, tuple[Statistics, ...], tuple[Statistics, ...]]:
    codes, model = rules.code(rows), rules.model
    before = codes.clusters if homes is None else homes(rows, codes)
    is_changed = (before != codes.clusters) & (rows.weights > 0)
    block = model.vocabulary.encode(rows.take(is_changed).block())
    before, after = before[is_changed], codes.clusters[is_changed]
    left = sums_of(block.placing(before).take(before != UNPLACED), model.n_clusters)
    came = sums_of(block.placing(after), model.n_clusters)
    ledger = Ledger.of(rows, codes.clusters, codes.is_blank)
    if isinstance(rules, Coder):
        counted = rows.weights > 0
        clauses, own = rules.clauses(rows.take(counted), codes.take(counted))
        ledger = replace(ledger, clauses=Clauses(clauses.documents, clauses.keys, own.clusters))
    return [rules.labels(rows, codes)], ledger, left, came


def finished(coded: Coded, ledger: Ledger, sample: Reading | None = None) -> Coded:
    """Take over a ledger, size the tree by it, and name what has no name."""
    coder = coded.coder
    n_rows = np.bincount(ledger.clusters, minlength=coder.model.n_clusters)
    coder = replace(coder, model=with_new_leaves(coder.model, n_rows), ledger=ledger)
    return coded._replace(coder=named(coder, sample))


def named(coder: Coder, sample: Reading | None = None) -> Coder:
    """Generate the missing names. Texts add phrases. A category of one theme takes its name."""
    model, taxonomy = coder.model, coder.model.taxonomy
    nodes = outline_of(model, coder.sizes)
    clusters = [cluster for cluster, name in enumerate(taxonomy.names) if name is None]
    groups = {
        node: category
        for node, category in zip(nodes.categories, taxonomy.categories, strict=True)
        if category.name is None and len(category.members) > 1
    }
    if clusters or groups:
        texts, labels = (
            (None, None) if sample is None else (sample.texts, coder.code(sample).clusters)
        )
        taken = list(filter(None, [*taxonomy.names, *(group.name for group in taxonomy.groups)]))
        wanted = [*nodes.leaves[clusters].tolist(), *groups]
        names = name_nodes(coder.subject(nodes), wanted, texts=texts, labels=labels, taken=taken)
        for cluster, name in zip(clusters, names, strict=False):
            taxonomy = taxonomy.changing(cluster, name=name)
        for category, name in zip(groups.values(), names[len(clusters) :], strict=True):
            taxonomy = taxonomy.changing_group(category, name=name)
    lone = [each for each in taxonomy.categories if len(each.members) == 1 and not each.is_given]
    others = [each.name for each in taxonomy.categories if each not in lone]
    for category in lone:
        name = str(taxonomy.names[taxonomy.clusters_in(category)[0]])
        name = name if find_name(name, others) is None else f"{name} (2)"
        taxonomy = taxonomy.changing_group(category, name=name)
    return replace(coder, model=replace(model, taxonomy=taxonomy))
