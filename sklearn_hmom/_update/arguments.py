"""Check the arguments of edits, and turn the names in them into numbers."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any

import numpy as np

from .._data.block import UNPLACED
from .._model.taxonomy import Taxonomy
from .._utils.checks import check_cluster, check_integer, spelling
from .._utils.typing import Ints

MISSPELLED = 0.85  # difflib's ratio for one wrong letter in seven
SHORTEST_SLIP = 4  # letters; shorter names differ by one on purpose
# What a spreadsheet writes for no value, or a person for no correction.
_FILLER = re.compile(r"[\W_]*|n/?a|null|nan|#(?:n/a|\w+[!?]|div/0!)")
# These may confirm a row, reject it, or name a theme.
_VERDICTS = {
    "ok",
    "okay",
    "yes",
    "no",
    "true",
    "false",
    "correct",
    "right",
    "wrong",
    "same",
    "none",
}


def is_list(value: Any) -> bool:
    return np.iterable(value) and not isinstance(value, str)


def check_destination(to: Any, n_clusters: int) -> Any:
    """Require a name or a cluster's number. Only an entry of a column may be blank."""
    if not isinstance(to, str) or _FILLER.fullmatch(to.strip()):
        check_cluster(to, [None] * n_clusters)
    return to


def as_clusters(
    themes: Sequence[str | int], taxonomy: Taxonomy, argument: str
) -> tuple[Ints, list[str]]:
    """Return the cluster that each theme means, or UNPLACED for a filler, and the new names.

    New clusters are numbered after the present ones.
    """
    names, clusters = list(taxonomy.names), list[int]()
    for theme in themes:
        if not isinstance(theme, str):
            clusters.append(taxonomy.cluster(theme))
        elif (cluster := _meant_by(theme, taxonomy, names)) is not None:
            clusters.append(cluster)
        elif _FILLER.fullmatch(spelling(theme)):
            clusters.append(UNPLACED)
        else:
            _check_new_name(theme, taxonomy, names, argument)
            clusters.append(len(names))
            names.append(theme)
    return np.array(clusters, dtype=np.intp), [str(name) for name in names[len(taxonomy.themes) :]]


def _meant_by(theme: str, taxonomy: Taxonomy, names: list[str | None]) -> int | None:
    """Find a present or former name, if need be without quotes, accents and final stops."""
    if (cluster := taxonomy.find(theme)) is not None:
        return cluster
    alike = [cluster for cluster, name in enumerate(names) if name and _bare(name) == _bare(theme)]
    return alike[0] if len(alike) == 1 and _bare(theme) else None


def _bare(name: str) -> str:
    # Only the accents of alphabets go: in other scripts a mark is a vowel.
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", spelling(name)))
    return letters.strip("\"'`\u2018\u2019\u201c\u201d\u201e\xab\xbb.,;:!? ")


def _check_new_name(theme: str, taxonomy: Taxonomy, names: list[str | None], argument: str) -> None:
    remedy = "To open a theme of that name, give it another one first, and then rename it."
    is_numbered = any(name and name.isdecimal() for name in taxonomy.names)
    if theme.removesuffix(".0").isdecimal() and (argument == "to" or not is_numbered):
        raise ValueError(
            f"{argument} holds {theme!r}, which may be a cluster's number or a new name. Use the "
            "themes' names throughout"
            + (", or pass numbers as integers." if argument == "to" else f". {remedy}")
        )
    lists = (list(filter(str.strip, re.split(mark, theme))) for mark in ("[;\n]", ","))
    if any(
        len(parts) > 1 and None not in (_meant_by(p, taxonomy, names) for p in parts)
        for parts in lists
    ):
        raise ValueError(
            f"{argument} holds {theme!r}, which lists several themes. Write the main one, or "
            f"review the rows of passage_info, each of which has one. {remedy}"
        )
    if _bare(theme) in _VERDICTS:
        raise ValueError(
            f"{argument} holds {theme!r}, which is no theme. Write the theme's name to confirm or "
            f"correct a row, and leave the others blank. {remedy}"
        )
    if spelling(theme) in (spelling(category.name or "") for category in taxonomy.categories):
        raise ValueError(
            f"{argument} holds {theme!r}, which is a category. Write one of its themes. {remedy}"
        )
    for name in filter(None, names):
        if _is_slip(_bare(theme), _bare(name)):
            raise ValueError(
                f"{argument} holds {theme!r}, which is no theme, but is nearly {name!r}. Correct "
                f"the spelling. {remedy}"
            )


def _is_slip(typed: str, name: str) -> bool:
    """Tell whether a letter or two are wrong, missing or swapped. "Level 2" is no "Level 1"."""
    if re.findall(r"\d+|\b\w$", typed) != re.findall(r"\d+|\b\w$", name):
        return False
    matcher, longest = SequenceMatcher(None, typed, name), max(len(typed), len(name))
    n_wrong = longest - sum(block.size for block in matcher.get_matching_blocks())
    return (n_wrong <= 1 and longest >= SHORTEST_SLIP) or (
        n_wrong <= 2 and matcher.ratio() >= MISSPELLED
    )


def check_cut(name: str, value: int, minimum: int, maximum: int) -> None:
    check_integer(name, value, minimum)
    if value > maximum:
        raise ValueError(
            f"{name}={value} is beyond this tree, which allows at most {maximum}. Pass a smaller "
            "value, or refit with a larger n_clusters."
        )


def check_groups(clusters: Any, taxonomy: Taxonomy) -> list[list[int]]:
    """Return the groups of cluster numbers that `merge` is to join."""
    given = list(clusters) if is_list(clusters) else [clusters]
    groups = [
        sorted(set(map(taxonomy.cluster, group if is_list(group) else [group])))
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


def check_pairs(kind: str, names: Any) -> Iterator[tuple[Any, str | None]]:
    """Yield the entries of a dict of new names, which may be None."""
    if names is not None and not hasattr(names, "items"):
        raise ValueError(
            f"Names came as a {type(names).__name__}. Pass a dict from {kind} number to name, "
            'such as {0: "Refunds"}.'
        )
    for given, name in () if names is None else names.items():
        check_name(f"{kind} {given!r}", name)
        yield given, None if name is None else str(name)


def check_name(owner: str, name: Any, *, may_be_none: bool = True) -> None:
    if not (isinstance(name, str) and name.strip()) and not (name is None and may_be_none):
        raise ValueError(
            f"The name {name!r} for {owner} is not valid. Pass a string that is not blank"
            + (", or None to remove the name." if may_be_none else ".")
        )
