"""Check the arguments of edits, and turn the names in them into numbers."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from .._fit.guidance import Guidance
from .._utils.checks import check_cluster, check_integer, find_name, spelling
from .._utils.warning import warn

MISSPELLED = 0.85  # difflib's ratio for one wrong letter in seven


def check_destination(to: Any, n_clusters: int) -> Any:
    """Require a name or a cluster's number. Only an entry of a column may be blank."""
    if not isinstance(to, str) or not to.strip():
        check_cluster(to, [None] * n_clusters)
    return to


def as_clusters(
    examples: Guidance, present: list[str | None], *, may_be_numbers: bool = False
) -> Guidance:
    """Make each theme a cluster's number. New names get further ones, and remain in `names`."""
    names, clusters = list(present), []
    for theme in examples.names:
        if not isinstance(theme, str):
            clusters.append(check_cluster(theme, present))
        elif (cluster := find_name(theme, names)) is not None:
            clusters.append(cluster)
        elif may_be_numbers and theme.removesuffix(".0").isdecimal():
            raise ValueError(
                f"to holds the text {theme!r}, which may be a cluster's number or a new name. Pass "
                "numbers as integers, or use names throughout."
            )
        else:
            _warn_if_misspelled(theme, present)
            clusters.append(len(names))
            names.append(theme)
    themes = np.array(clusters, dtype=np.intp)[examples.themes]
    return examples._replace(themes=themes, names=tuple(map(str, names[len(present) :])))


def _warn_if_misspelled(new: str, present: list[str | None]) -> None:
    by_spelling = {spelling(name): name for name in present if name}
    for alike in get_close_matches(spelling(new), by_spelling, n=1, cutoff=MISSPELLED):
        warn(
            f"{new!r} opens a new cluster, though there is one called {by_spelling[alike]!r}. If "
            "that is the one meant, correct the spelling and start again from the earlier model.",
        )


def check_cut(name: str, value: int, minimum: int, maximum: int) -> None:
    check_integer(name, value, minimum)
    if value > maximum:
        raise ValueError(
            f"{name}={value} is beyond this tree, which allows at most {maximum}. Pass a smaller "
            "value, or refit with a larger n_clusters."
        )


def check_groups(clusters: Any, names: Sequence[str | None]) -> list[list[int]]:
    """Return the groups of cluster numbers that `merge` is to join."""

    def is_list(value: Any) -> bool:
        return np.iterable(value) and not isinstance(value, str)

    given = list(clusters) if is_list(clusters) else [clusters]
    groups = [
        sorted(
            {check_cluster(cluster, names) for cluster in (group if is_list(group) else [group])}
        )
        for group in (given if any(map(is_list, given)) else [given])
    ]
    for group in groups:
        if len(group) < 2:
            raise ValueError(
                f"merge needs at least two different clusters in a group, and got {group}. Pass a "
                "list, such as merge([0, 1]), or several: merge([[0, 1], [4, 7]])."
            )
    if (n_groups := np.bincount(np.concatenate(groups))).max() > 1:
        raise ValueError(
            f"Cluster {n_groups.argmax()} is in two groups. List all that belong together in one."
        )
    return groups


def check_names(kind: str, names: Any, present: Sequence[str | None]) -> dict[int, str | None]:
    if names is None:
        return {}
    if not hasattr(names, "items"):
        raise ValueError(
            f"Names came as a {type(names).__name__}. Pass a dict from {kind} number to name, "
            'such as {0: "Refunds"}.'
        )
    checked = {}
    for number, name in names.items():
        if name is not None and not (isinstance(name, str) and name.strip()):
            raise ValueError(
                f"The name {name!r} for {kind} {number!r} is not valid. Pass a string that is not "
                "blank, or None to remove the name."
            )
        checked[check_cluster(number, present, kind)] = None if name is None else str(name)
    return checked
