"""Bring a coder's sums, ledger and generated names in line with its rules, after any change."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from .._data.block import UNPLACED
from .._data.parts import Parts
from .._describe.names import NameWriter
from .._describe.nodes import outline_of
from .._describe.phrases import TextSample, sample_texts
from .._model.statistics import Statistics
from .._model.taxonomy import Named, Taxonomy
from .._update.recount import Sums, sums_of, transferred
from .._update.shape import with_new_leaves
from .._utils.checks import spelling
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


def finished(
    coded: Coded, ledger: Ledger, sample: Reading | None = None, before: Taxonomy | None = None
) -> Coded:
    """Take over a ledger, size the tree by it, and see to the generated names.

    A category that has gained a theme since `before` keeps its name for as long as that holds.
    """
    coder = coded.coder
    n_rows = np.bincount(ledger.clusters, minlength=coder.model.n_clusters)
    model = with_new_leaves(coder.model, n_rows)
    taxonomy, earlier = model.taxonomy, before.categories if before else []
    names = {each.id: each.name for each in earlier if len(each.members) > 1}
    for category in (each for each in taxonomy.categories if each.name is None):
        taxonomy = taxonomy.changing_group(category, name=names.get(category.id))
    coder = replace(coder, model=replace(model, taxonomy=taxonomy), ledger=ledger)
    return coded._replace(coder=named(coder, sample))


def named(coder: Coder, sample: Reading | None = None) -> Coder:
    """Generate the missing names. A category of one theme takes its name.

    `sample` has the rows of a change that moved documents. Its texts add phrases, and the generated
    names that no longer hold are renewed.
    """
    model, taxonomy = coder.model, coder.model.taxonomy
    nodes = outline_of(model, coder.sizes)
    leaves = nodes.leaves.tolist()
    groups = {
        node: category
        for node, category in zip(nodes.categories, taxonomy.categories, strict=True)
        if len(category.members) > 1
    }
    entries: dict[int, Named] = {**dict(zip(leaves, taxonomy.themes, strict=True)), **groups}
    generated = {
        node: each.name
        for node, each in entries.items()
        if not each.is_given and (each.name is None or sample is not None)
    }
    if generated:
        writer = NameWriter(coder.subject(nodes), _texts_by_cluster(coder, sample))
        wanted = [n for n, name in generated.items() if name is None or writer.is_outdated(n, name)]
        # A former name goes on leading to its theme, unless a new part of that takes it back.
        divided = {theme.part_of for theme in taxonomy.themes if theme.name is None}
        former = {
            name: leaves[taxonomy.clusters[id_]]
            for name, id_ in taxonomy.former_names
            if id_ not in divided
        }
        for node, name in zip(wanted, writer.names(wanted, former=former), strict=True):
            if node in groups:
                taxonomy = taxonomy.changing_group(groups[node], name=name)
            else:
                taxonomy = taxonomy.changing(nodes.clusters[node], name=name)
    return replace(coder, model=replace(model, taxonomy=_with_lone_categories_named(taxonomy)))


def _texts_by_cluster(coder: Coder, sample: Reading | None) -> list[TextSample] | None:
    if sample is None or sample.texts is None:
        return None
    clusters = coder.ledger.find(sample.keys)  # which spares coding the rows again
    if (is_uncounted := clusters == UNPLACED).any():
        clusters[is_uncounted] = coder.code(sample.take(is_uncounted)).clusters
    return sample_texts(sample.texts, clusters, coder.model.n_clusters, sample.weights)


def _with_lone_categories_named(taxonomy: Taxonomy) -> Taxonomy:
    lone = [each for each in taxonomy.categories if len(each.members) == 1 and not each.is_given]
    taken = {spelling(each.name or "") for each in taxonomy.categories if each not in lone}
    for category in lone:
        own = str(taxonomy.names[taxonomy.clusters_in(category)[0]])
        choices = chain([own], (f"{own} ({number})" for number in range(2, len(taken) + 3)))
        name = next(name for name in choices if spelling(name) not in taken)
        taken.add(spelling(name))
        taxonomy = taxonomy.changing_group(category, name=name)
    return taxonomy
