"""Write a codebook as a table, read one as people save it, and edit a model to match it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._data.frames import as_text, cells, table_columns
from .._data.targets import check_keywords, check_themes
from .._describe.nodes import outline_of
from .._describe.words import key_words
from .._model.taxonomy import Taxonomy
from .._model.topic_model import TopicModel
from .._update.edit import merge_clusters
from .._update.naming import find_category, with_categories
from .._update.shape import reshaped
from .._utils.checks import spelling
from .._utils.typing import Ints
from .coder import Coder

COLUMNS = "id", "category", "name", "description", "keywords"
N_KEYWORDS = 10
SEPARATOR = "; "  # between keywords
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u2060"))
_ID = re.compile(r"'?(\d{1,15})(?:[.,]0*)?")
_READ_AS_MISSING = {"na", "n/a", "nan", "none", "null"}  # by pandas, in some letter case


class Entry(NamedTuple):
    """One theme as the user describes it. A field is None if the table has no such column."""

    name: str
    id: int | None = None
    category: str | None = None
    description: str | None = None
    keywords: tuple[str, ...] | None = None
    row: str = ""  # how an error points to it

    @property
    def search_terms(self) -> tuple[str, ...]:
        """Its keywords, or else each part of its name."""
        parts = filter(None, map(str.strip, re.split(r"[,;&/\u2026]", self.name)))
        return self.keywords or tuple(parts) or (self.name,)


def entries_to_fit(codebook: Any, keywords: Mapping[Any, Iterable[str]] | None) -> list[Entry]:
    """Return a theme for each name in the codebook or the keywords."""
    entries: dict[str, Entry] = {}
    if codebook is not None:
        rows = _read(codebook, required=("name",))
        _check_filled(rows, "name")
        _check_filled(rows, "category", may_all_be_blank=True)
        _check_unique(rows, "id")
        _check_unique(rows, "name")
        entries = {spelling(entry.name): entry for entry in rows}
    if keywords is not None and (not hasattr(keywords, "items") or len(keywords)):
        words, themes = check_keywords(keywords)
        positions, names = check_themes(themes, len(words), "keywords")
        if (positions < 0).any():
            raise ValueError("A theme in keywords is blank or -1. Give each theme a name.")
        for position, name in enumerate(names):
            entry = entries.get(spelling(name), Entry(name))
            own = tuple(word for word, at in zip(words, positions, strict=True) if at == position)
            entries[spelling(name)] = entry._replace(keywords=(entry.keywords or ()) + own)
    return list(entries.values())


def exported(coder: Coder) -> list[tuple[Any, ...]]:
    """Return a row of COLUMNS for each theme: by the id of its category and its own, Other last."""
    taxonomy, keywords = coder.model.taxonomy, _shown_keywords(coder)
    categories = [taxonomy.categories[position] for position in taxonomy.category_of]
    order = np.lexsort(
        (taxonomy.ids, [c.id for c in categories], taxonomy.ids == taxonomy.other_id)
    )
    rows = [
        (theme.id, category.name, theme.name, theme.description, SEPARATOR.join(words))
        for theme, category, words in zip(taxonomy.themes, categories, keywords, strict=True)
    ]
    return [rows[cluster] for cluster in order]


def _shown_keywords(coder: Coder) -> list[Sequence[str]]:
    taxonomy, nodes = coder.model.taxonomy, outline_of(coder.model, coder.sizes)
    best = key_words(coder.subject(nodes), nodes.leaves, N_KEYWORDS)
    return [
        theme.keywords or ([] if theme.id == taxonomy.other_id else words)
        for theme, words in zip(taxonomy.themes, best, strict=True)
    ]


def applied(coder: Coder, table: Any) -> tuple[TopicModel, Ints]:
    """Rename, regroup and merge as the table says. Also return each cluster's new number."""
    model, taxonomy, keywords = coder.model, coder.model.taxonomy, _shown_keywords(coder)
    entries = _by_cluster(_read(table, required=("id", "name")), taxonomy)
    sets: dict[str, list[int]] = {}
    for cluster, entry in enumerate(entries):
        sets.setdefault(spelling(entry.name), []).append(cluster)
    if (other := taxonomy.other) is not None:  # its old name sends a theme there, like its new one
        old, new = spelling(str(taxonomy.names[other])), spelling(entries[other].name)
        sets[new] = sorted(sets.pop(old, []) + (sets[new] if new != old else []))
    for clusters in sets.values():
        kept = other if other in clusters else clusters[0]
        assert kept is not None
        if other not in clusters:
            _check_one_category([entries[cluster] for cluster in clusters])
        for cluster in clusters:
            entry = entries[cluster]._replace(
                name=entries[kept].name, category=entries[kept].category
            )
            taxonomy = _described(taxonomy, cluster, entry, keywords[cluster], len(clusters) > 1)
            entries[cluster] = entry

    places: Ints = np.arange(model.n_clusters)
    before = model.taxonomy
    model = replace(model, taxonomy=taxonomy)
    if groups := [clusters for clusters in sets.values() if len(clusters) > 1]:
        model, places = merge_clusters(model, groups)
    taxonomy = model.taxonomy
    if entries[0].category is not None:
        _check_filled(entries, "category")
        homes = {
            int(place): str(entry.category) for place, entry in zip(places, entries, strict=True)
        }
        taxonomy = _regrouped(taxonomy, homes, before)
    return reshaped(replace(model, taxonomy=taxonomy), model.hierarchy, model.n_rows), places


def _described(
    taxonomy: Taxonomy, cluster: int, entry: Entry, keywords: Sequence[str], is_merged: bool
) -> Taxonomy:
    """Take over the cells that differ from those of an export."""
    theme, changes = taxonomy.themes[cluster], dict[str, Any]()
    if entry.name != _tidy(str(theme.name)) or is_merged:
        changes |= {"name": entry.name, "is_given": True}
    if entry.description is not None:
        changes["description"] = entry.description
    if entry.keywords is not None and entry.keywords != _keywords(SEPARATOR.join(keywords)):
        changes["keywords"] = entry.keywords
    return taxonomy.changing(cluster, **changes)


def _regrouped(taxonomy: Taxonomy, homes: dict[int, str], before: Taxonomy) -> Taxonomy:
    """Give each theme its category. One whose rows now all have a new name keeps its id."""
    old, used = {each.id: each for each in before.categories}, set(map(spelling, homes.values()))
    for category in taxonomy.categories:
        taxonomy = taxonomy.changing_group(category, name=old[category.id].name)
    for category in taxonomy.categories:
        names = Counter(homes[cluster] for cluster in taxonomy.clusters_in(category))
        ((name, _),) = names.most_common(1)
        is_gone = spelling(str(category.name)) not in used
        is_respelled = list(names) == [name] and spelling(name) == spelling(str(category.name))
        if (is_gone and not find_category(taxonomy, name)) or (
            is_respelled and name != _tidy(str(category.name))
        ):
            taxonomy = taxonomy.changing_group(category, name=name)
    taxonomy = with_categories(taxonomy, homes)
    for category in taxonomy.categories:
        # An unchanged name stays a generated one, unless it would now follow a lone theme's.
        was = old.get(category.id)
        themes = [taxonomy.names[cluster] for cluster in taxonomy.clusters_in(category)]
        if was and was.name == category.name and (len(themes) > 1 or category.name in themes):
            taxonomy = taxonomy.changing_group(category, is_given=was.is_given)
    return taxonomy


def _by_cluster(entries: list[Entry], taxonomy: Taxonomy) -> list[Entry]:
    """Order the rows as the clusters are, by their ids."""
    _check_filled(entries, "id")
    _check_unique(entries, "id")
    by_id = {entry.id: entry for entry in entries}
    for entry in entries:
        if entry.id not in taxonomy.clusters:
            is_retired = entry.id in dict(taxonomy.heirs)
            cause = "has been merged or dropped since" if is_retired else "this tree does not have"
            raise ValueError(
                f"{entry.row} has the id {entry.id}, which {cause}. Edit a table that "
                "export_codebook made of this tree. To open a theme, review or move some documents."
            )
    for theme in taxonomy.themes:
        if (found := by_id.get(theme.id)) is None:
            raise ValueError(
                f"The codebook has no row with the id {theme.id}, which is {theme.name!r}. Keep "
                "every row. To be rid of a theme, give it the name of another one, or of Other."
            )
        if not found.name and spelling(str(theme.name)) in _READ_AS_MISSING:
            by_id[theme.id] = found = found._replace(name=str(theme.name))
        category = taxonomy.categories[taxonomy.category_of[taxonomy.clusters[theme.id]]]
        if found.category == "" and spelling(str(category.name)) in _READ_AS_MISSING:
            by_id[theme.id] = found._replace(category=category.name)
    _check_filled(ordered := [by_id[theme.id] for theme in taxonomy.themes], "name")
    return ordered


def _read(table: Any, required: tuple[str, ...]) -> list[Entry]:
    """Return the rows that are not empty. Other columns than a codebook's are ignored."""
    given = dict(table) if isinstance(table, Mapping) else table_columns(table)
    if given is None or not all(np.iterable(c) and not isinstance(c, str) for c in given.values()):
        raise ValueError(
            f"The codebook is a {type(table).__name__}, not a table. Pass a DataFrame with a row "
            "for each theme, such as export_codebook or pandas.read_excel returns."
        )
    columns: dict[str, list[str]] = {}
    for header, column in given.items():
        name = spelling(_tidy(str(header)))
        if name in columns or re.sub(r"\.\d+$", "", name) in columns:  # pandas numbers repeats
            raise ValueError(f"The codebook has two columns {name.partition('.')[0]!r}. Keep one.")
        if name in COLUMNS:
            columns[name] = [_cell(cell, name) for cell in cells(column)]
    if missing := [name for name in required if name not in columns]:
        raise ValueError(
            f"The codebook has no column {missing[0]!r}, only {list(given)!r:.200}. Its header "
            "must be the first row. Read a file with a title above that by skiprows=, and one with "
            'semicolons by sep=";".'
        )
    entries = []
    for position, values in enumerate(zip(*columns.values(), strict=True)):
        row = dict(zip(columns, values, strict=True))
        if any(values):
            entries.append(_entry(row, f"Row {position + 2} of the codebook ({row['name']!r:.50})"))
    if not entries:
        raise ValueError("The codebook has no rows. Give it one for each theme.")
    return entries


def _cell(cell: Any, column: str) -> str:
    is_list = np.iterable(cell) and not isinstance(cell, str | bytes)
    if is_list and column == "keywords":
        return SEPARATOR.join(map(str, cell)) + SEPARATOR
    text = as_text(cell) if not hasattr(cell, "isoformat") or cell != cell else str(cell)
    return text.translate(_INVISIBLE).strip()


def _entry(row: dict[str, str], where: str) -> Entry:
    number = _ID.fullmatch(row.get("id", ""))
    if row.get("id") and number is None:
        raise ValueError(f"{where} has the id {row['id']!r:.40}. An id is a whole number from 0.")
    category, keywords = row.get("category"), row.get("keywords")
    return Entry(
        _tidy(row["name"]),
        None if number is None else int(number[1]),
        None if category is None else _tidy(category),
        row.get("description"),
        None if keywords is None else _keywords(keywords),
        where,
    )


def _keywords(cell: str) -> tuple[str, ...]:
    """Split at semicolons or line breaks, or in a cell that has none, at commas."""
    parts = re.split(
        r"[;\uff1b\n]" if re.search(r"[;\uff1b\n]", cell) else r"[,\uff0c\u3001](?!\d)", cell
    )
    return tuple(filter(None, map(_tidy, parts)))


def _tidy(text: str) -> str:
    return " ".join(text.translate(_INVISIBLE).split())


def _check_filled(entries: list[Entry], field: str, *, may_all_be_blank: bool = False) -> None:
    blank = [entry for entry in entries if getattr(entry, field) in (None, "")]
    if blank and not (may_all_be_blank and len(blank) == len(entries)):
        remedy = (
            "To open a theme, review or move some documents."
            if field == "id"
            else "Write it in every row, with no merged cells."
        )
        raise ValueError(f"{blank[0].row} has no {field}. {remedy}")


def _check_unique(entries: list[Entry], field: str) -> None:
    seen: dict[str, Entry] = {}
    for entry in (entry for entry in entries if getattr(entry, field) is not None):
        if (first := seen.setdefault(spelling(str(getattr(entry, field))), entry)) is not entry:
            raise ValueError(f"{entry.row} has the same {field} as r{first.row[1:]}. Keep one.")


def _check_one_category(entries: list[Entry]) -> None:
    for entry in entries:
        if spelling(entry.category or "") != spelling(entries[0].category or ""):
            raise ValueError(
                f"{entry.row} is in {entry.category!r}, but r{entries[0].row[1:]} is in "
                f"{entries[0].category!r}. Rows with one name become one theme, so give them one "
                "category, or different names."
            )
