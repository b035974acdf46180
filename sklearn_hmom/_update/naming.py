"""Edits that move no document: name themes and groups, and put themes in categories."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._model.taxonomy import Group, Named, Taxonomy, Theme
from .._model.topic_model import TopicModel
from .._model.tree import leaf_paths
from .._utils.checks import check_cluster, find_name, spelling
from .arguments import check_name, check_pairs, is_list
from .shape import reshaped

Names = Mapping[Any, str | None] | None


def rename(model: TopicModel, names: Names, nodes: Names) -> TopicModel:
    """Give names to clusters or categories, and to nodes. None takes a name away."""
    present, tree, taxonomy = model.taxonomy, model.hierarchy, model.taxonomy
    by_cluster, groups = {}, {model.node_of(group): group for group in present.groups[::-1]}
    for given, name in check_pairs("node", nodes):
        node = check_cluster(given, model.node_names, "node")
        if node in tree.leaves:
            by_cluster[int(np.argmax(tree.leaves == node))] = name
        elif node in groups:
            taxonomy = taxonomy.changing_group(groups[node], name=name, is_given=name is not None)
        else:
            clusters = leaf_paths(tree).T.tocsr()[[node]].indices
            taxonomy = taxonomy.with_group(clusters, name=name, is_given=True)
    for given, name in check_pairs("cluster", names):
        is_theme = not isinstance(given, str) or find_name(given, present.names) is not None
        if not is_theme and (category := find_category(present, given)):
            taxonomy = taxonomy.changing_group(category, name=name, is_given=name is not None)
        else:
            by_cluster[present.cluster(given)] = name
    for cluster, name in by_cluster.items():
        if name is None and cluster == present.other:
            raise ValueError("No name is generated for Other. Pass one, or leave it as it is.")
        taxonomy = taxonomy.changing(cluster, name=name, is_given=name is not None)
    named = [group for group in taxonomy.groups if group.name or group.is_category]
    taxonomy = with_distinct_names(replace(taxonomy, groups=tuple(named)), present)
    return reshaped(replace(model, taxonomy=taxonomy), tree, model.n_rows)


def group(model: TopicModel, categories: Mapping[str, Iterable[Any]]) -> TopicModel:
    """Move themes to the categories of these names. A new name opens one."""
    if not hasattr(categories, "items"):
        raise ValueError(
            f"The categories came as a {type(categories).__name__}. Pass a dict from a category's "
            'name to its themes, such as {"Billing": ["Refunds", "Cards"]}.'
        )
    taxonomy, homes = model.taxonomy, dict[int, str]()
    for name, themes in categories.items():
        check_name("a category", name, may_be_none=False)
        for cluster in _clusters_meant(taxonomy, themes if is_list(themes) else [themes]):
            if spelling(homes.setdefault(cluster, name)) != spelling(name):
                raise ValueError(
                    f"The theme {taxonomy.names[cluster]!r} is listed under {homes[cluster]!r} and "
                    f"under {name!r}. Give each theme one category."
                )
    taxonomy = with_categories(taxonomy, homes)
    return reshaped(replace(model, taxonomy=taxonomy), model.hierarchy, model.n_rows)


def _clusters_meant(taxonomy: Taxonomy, themes: Iterable[Any]) -> Iterable[int]:
    """Yield the clusters of some themes. A category's name stands for all of its own."""
    for given in themes:
        is_theme = not isinstance(given, str) or taxonomy.find(given) is not None
        category = None if is_theme else find_category(taxonomy, given)
        yield from taxonomy.clusters_in(category) if category else [taxonomy.cluster(given)]


def with_categories(taxonomy: Taxonomy, homes: Mapping[int, str]) -> Taxonomy:
    """Put each of these clusters in the category of that name, which is from now on the user's."""
    other, targets = taxonomy.other, dict[str, list[int]]()
    for cluster, name in homes.items():
        targets.setdefault(spelling(name), []).append(cluster)
    found = {name: find_category(taxonomy, name) for name in targets}
    moved = {taxonomy.themes[cluster].id for cluster in homes}
    groups = [
        replace(each, members=tuple(set(each.members) - moved)) for each in taxonomy.categories
    ]
    kept = {
        new.id: new
        if old.is_given or set(new.members) == set(old.members)
        else replace(new, name=None)
        for old, new in zip(taxonomy.categories, groups, strict=True)
    }
    next_id = taxonomy.next_group_id
    for key, clusters in targets.items():
        if (category := found[key]) is None:
            category = kept[next_id] = Group(next_id, (), homes[clusters[0]].strip(), True, True)
            next_id += 1
        members = {*kept[category.id].members, *taxonomy.ids[clusters].tolist()}
        if other is not None and taxonomy.other_id in members and len(members) > 1:
            raise ValueError(
                f"{taxonomy.names[other]!r} has a category of its own, so {category.name!r} cannot "
                "hold it beside other themes. To send a theme there, merge the two."
            )
        kept[category.id] = replace(category, members=tuple(members), is_given=True)
    categories = (replace(each, members=tuple(sorted(each.members))) for each in kept.values())
    others = (each for each in taxonomy.groups if not each.is_category)
    groups = [each for each in (*categories, *others) if each.members]
    return replace(taxonomy, groups=tuple(groups), next_group_id=next_id)


def find_category(taxonomy: Taxonomy, name: str) -> Group | None:
    found = find_name(name, [category.name for category in taxonomy.categories], "category")
    return None if found is None else taxonomy.categories[found]


def with_distinct_names(taxonomy: Taxonomy, before: Taxonomy) -> Taxonomy:
    """Refuse a name that the user has now given twice. A generated one gives way."""
    kinds: dict[str, tuple[Sequence[Named], Sequence[Named]]] = {
        "themes": (taxonomy.themes, before.themes),
        "categories": (taxonomy.categories, before.categories),
    }
    for kind, (entries, old) in kinds.items():
        unchanged, given = {(each.id, each.name) for each in old}, dict[str, Named]()
        for entry in (each for each in entries if each.is_given and each.name):
            first = given.setdefault(spelling(entry.name or ""), entry)
            if first is not entry and not unchanged >= {(e.id, e.name) for e in (first, entry)}:
                remedy = "merge them" if kind == "themes" else "group their themes under one"
                raise ValueError(
                    f"Two {kind} would be called {entry.name!r}, and reports would then join them. "
                    f"Choose another name, or {remedy}."
                )
        for cluster, entry in enumerate(entries):
            if entry.name and not entry.is_given and spelling(entry.name) in given:
                if isinstance(entry, Theme):
                    taxonomy = taxonomy.changing(cluster, name=None)
                else:
                    taxonomy = taxonomy.changing_group(entry, name=None)
    return taxonomy
