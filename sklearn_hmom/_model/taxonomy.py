"""The record of a user's work on a tree: ids, names, categories and reviewed texts.

Everything here is keyed by permanent id, so it outlasts the numbers and nodes that edits shift.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._data.block import UNPLACED
from .._utils.checks import check_cluster, find_name, spelling
from .._utils.saving import require, stored
from .._utils.typing import Ints, Keys

NO_ID = -1


@stored("Theme")
@dataclass(frozen=True)
class Theme:
    """What is known of one cluster, apart from its words."""

    id: int
    name: str | None = None
    is_given: bool = False  # whether the user chose the name
    description: str = ""
    keywords: tuple[str, ...] = ()
    part_of: int = NO_ID  # the theme that it was split from


@stored("Group")
@dataclass(frozen=True)
class Group:
    """The themes below a node: a category, or another node that the user has named."""

    id: int  # groups and themes are numbered apart
    members: tuple[int, ...]  # ids of themes
    name: str | None = None
    is_given: bool = False
    is_category: bool = False


Named = Theme | Group


@stored("Taxonomy")
@dataclass(frozen=True, eq=False)
class Taxonomy:
    """A tree's themes, by cluster. If there are categories, each theme is in exactly one."""

    themes: tuple[Theme, ...]
    next_id: int  # above every id that was ever given out
    groups: tuple[Group, ...] = ()
    next_group_id: int = 0
    other_id: int = NO_ID  # of the cluster for what fits no theme
    new_ids: tuple[int, ...] = ()  # of the clusters that the last update opened
    heirs: tuple[tuple[int, int], ...] = ()  # (retired id, present id or NO_ID if it was dropped)
    former_names: tuple[tuple[str, int], ...] = ()  # (name, present id)
    # The texts that the user has placed, sorted by key, and the id of each one's theme:
    reviewed_keys: Keys = field(default_factory=lambda: np.zeros(0, np.uint64))
    reviewed_ids: Ints = field(default_factory=lambda: np.zeros(0, np.intp))

    @classmethod
    def of(cls, names: Iterable[str | None]) -> "Taxonomy":
        """Return the taxonomy of a new fit, whose clusters have these given names or None."""
        themes = tuple(Theme(n, name, name is not None) for n, name in enumerate(names))
        return cls(themes, len(themes))

    # Reading

    @property
    def ids(self) -> Ints:
        return np.array([theme.id for theme in self.themes], dtype=np.intp)

    @property
    def names(self) -> list[str | None]:
        return [theme.name for theme in self.themes]

    @property
    def retired_ids(self) -> dict[int, int | None]:
        return {retired: None if heir == NO_ID else heir for retired, heir in self.heirs}

    @property
    def new_clusters(self) -> Ints:
        return np.flatnonzero(np.isin(self.ids, self.new_ids))

    @cached_property
    def clusters(self) -> dict[int, int]:
        """The cluster of each id."""
        return {theme.id: cluster for cluster, theme in enumerate(self.themes)}

    @property
    def other(self) -> int | None:
        """The cluster for what fits no theme."""
        return self.clusters.get(self.other_id)

    @property
    def other_name(self) -> str | None:
        return None if self.other is None else self.themes[self.other].name

    @property
    def categories(self) -> list[Group]:
        return [group for group in self.groups if group.is_category]

    @cached_property
    def category_of(self) -> Ints:
        """Each cluster's position in `categories`, or -1."""
        positions = np.full(len(self.themes), -1)
        for position, category in enumerate(self.categories):
            positions[self.clusters_in(category)] = position
        return positions

    @property
    def category_names(self) -> list[str | None]:
        """The name of each cluster's category."""
        names = [*(category.name for category in self.categories), None]
        return [names[position] for position in self.category_of]

    def clusters_in(self, group: Group) -> list[int]:
        return sorted(self.clusters[member] for member in group.members)

    def find(self, name: str) -> int | None:
        """Return the cluster that has this name, or else the heir of the last one that had it."""
        if (cluster := find_name(name, self.names)) is not None:
            return cluster
        ids = {spelling(former): id_ for former, id_ in self.former_names}
        return self.clusters.get(ids.get(spelling(name), NO_ID))

    def cluster(self, given: Any) -> int:
        """Return the cluster that a user means by a number or a name."""
        found = self.find(given) if isinstance(given, str) else None
        return check_cluster(given, self.names) if found is None else found

    def reviewed(self, keys: Keys) -> Ints:
        """Return the cluster in which the user has placed each text, or UNPLACED."""
        if not len(self.reviewed_keys):
            return np.full(len(keys), UNPLACED)
        at = self.reviewed_keys.searchsorted(keys).clip(max=len(self.reviewed_keys) - 1)
        by_id = np.argsort(self.ids)
        clusters = by_id[self.ids[by_id].searchsorted(self.reviewed_ids[at])]
        return np.where(self.reviewed_keys[at] == keys, clusters, UNPLACED)

    # Changing

    def changing(self, cluster: int, **fields: Any) -> "Taxonomy":
        """Return the taxonomy with other fields for one theme. Its old name still leads to it."""
        old, themes = self.themes[cluster], list(self.themes)
        themes[cluster] = replace(old, **fields)
        former = self.former_names if themes[cluster].name == old.name else self._remembering([old])
        return replace(self, themes=tuple(themes), former_names=former)

    def changing_group(self, group: Group, **fields: Any) -> "Taxonomy":
        groups = (replace(each, **fields) if each.id == group.id else each for each in self.groups)
        return replace(self, groups=tuple(groups))

    def with_group(self, clusters: Iterable[int], **fields: Any) -> "Taxonomy":
        group = Group(self.next_group_id, tuple(self.themes[c].id for c in clusters), **fields)
        return replace(self, groups=(*self.groups, group), next_group_id=group.id + 1)

    def with_themes(self, names: Iterable[str | None], part_of: int = NO_ID) -> "Taxonomy":
        """Append themes with new ids. Parts of a split join the groups of the theme `part_of`."""
        new = [
            Theme(id_, name, name is not None, part_of=part_of)
            for id_, name in enumerate(names, self.next_id)
        ]
        ids = tuple(theme.id for theme in new)
        groups = tuple(
            replace(group, members=group.members + ids) if part_of in group.members else group
            for group in self.groups
        )
        themes = (*self.themes, *new)
        return replace(self, themes=themes, next_id=self.next_id + len(new), groups=groups)

    def with_reviews(self, keys: Keys, clusters: Ints) -> "Taxonomy":
        """Place these texts. Of two reviews of one text, the last holds."""
        keys = np.append(self.reviewed_keys, keys)[::-1]
        ids = np.append(self.reviewed_ids, self.ids[clusters])[::-1]
        keys, last = np.unique(keys, return_index=True)
        return replace(self, reviewed_keys=keys, reviewed_ids=ids[last])

    def in_category(self, clusters: Iterable[int], category: Group | None) -> "Taxonomy":
        """Move themes to a category, or to a new one that has no name yet and comes last."""
        moved = {self.themes[cluster].id for cluster in clusters}
        groups = []
        for group in self.groups:
            if group.is_category:
                joining = moved if category is not None and group.id == category.id else set()
                group = _with_members(group, set(group.members) - moved | joining)
            groups += [group] * bool(group.members)
        taxonomy = replace(self, groups=tuple(groups))
        if category is not None:
            return taxonomy
        return taxonomy.with_group(sorted(map(self.clusters.__getitem__, moved)), is_category=True)

    def joined(self, clusters: list[int], host: int, name: str | None, given: bool) -> "Taxonomy":
        """Make sorted clusters one, with the lowest number, and in the groups of `host`.

        It has the id of the lowest-numbered, unless Other is among them.
        """
        parts = [self.themes[cluster] for cluster in clusters]
        first = self.themes[self.other] if self.other in clusters else parts[0]
        descriptions = dict.fromkeys(part.description for part in parts if part.description)
        keywords = dict.fromkeys(word for part in parts for word in part.keywords)
        whole = Theme(first.id, name, given, " ".join(descriptions), (*keywords,), first.part_of)
        if first.id == self.other_id:
            whole = first
        themes = [whole if c == clusters[0] else theme for c, theme in enumerate(self.themes)]
        ids, host_id = {part.id for part in parts}, self.themes[host].id
        groups = []
        for group in self.groups:
            members = set(group.members) - ids | ({first.id} if host_id in group.members else set())
            is_same = set(group.members) >= ids  # it holds the same documents as before
            groups.append(_with_members(group, members, keeps_name=is_same))
        taxonomy = replace(
            self,
            themes=tuple(theme for c, theme in enumerate(themes) if c not in clusters[1:]),
            groups=tuple(groups),
            former_names=self._remembering(parts),
        )
        return taxonomy._retiring(dict.fromkeys(sorted(ids - {first.id}), first.id))

    def without(self, cluster: int) -> "Taxonomy":
        """Remove a theme. Its names and reviews lead nowhere any more."""
        gone = self.themes[cluster].id
        groups = tuple(_with_members(group, set(group.members) - {gone}) for group in self.groups)
        themes = self.themes[:cluster] + self.themes[cluster + 1 :]
        return replace(self, themes=themes, groups=groups)._retiring({gone: NO_ID})

    def _retiring(self, heirs: Mapping[int, int]) -> "Taxonomy":
        """Hand all that led to the retired ids on to their heirs."""
        former = ((name, heirs.get(id_, id_)) for name, id_ in self.former_names)
        ids = np.array([heirs.get(id_, id_) for id_ in self.reviewed_ids.tolist()], dtype=np.intp)
        return replace(
            self,
            groups=tuple(group for group in self.groups if group.members),
            heirs=(*((old, heirs.get(heir, heir)) for old, heir in self.heirs), *heirs.items()),
            former_names=tuple(pair for pair in former if pair[1] != NO_ID),
            reviewed_keys=self.reviewed_keys[ids != NO_ID],
            reviewed_ids=ids[ids != NO_ID],
        )

    def _remembering(self, themes: list[Theme]) -> tuple[tuple[str, int], ...]:
        latest = {theme.name: theme.id for theme in themes if theme.name}
        return (*(pair for pair in self.former_names if pair[0] not in latest), *latest.items())

    def check(self) -> None:
        is_unique = len(self.clusters) == len(self.themes) and self.ids.max() < self.next_id
        require(is_unique, "an id is used twice")
        members = [member for group in self.groups for member in group.members]
        is_known = self.clusters.keys() >= {*members, *self.reviewed_ids.tolist()}
        require(is_known, "a group or a review has an unknown theme")
        require(self.reviewed_keys.shape == self.reviewed_ids.shape, "a review is incomplete")


def _with_members(group: Group, members: set[int], *, keeps_name: bool = False) -> Group:
    """A generated name described the old members, so it goes with them."""
    if members == set(group.members):
        return group
    name = group.name if group.is_given or keeps_name else None
    return replace(group, members=tuple(sorted(members)), name=name)
