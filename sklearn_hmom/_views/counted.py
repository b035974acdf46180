"""What the views count: the themes of some documents, and the rows of a table about them."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._coding.reading import Reading, joined
from .._data.frames import joined_columns
from .._model.mentions import Mentions, tags_of
from .._model.taxonomy import Taxonomy
from .._numeric.sparse import rank_in_group
from .._utils.typing import Ints, Keys, Sparse

MAX_QUOTABLE = 2000  # rows of each cluster that are brought together from Dask


class Level(NamedTuple):
    """Themes or categories, in the order of a table: by number, and Other last."""

    numbers: Ints  # of clusters, of classes, or of categories
    ids: Ints
    names: list[Any]
    categories: list[str | None] | None  # the name of each theme's, if there are any
    members: Sparse  # (n_rows, n_themes) indicator of the themes that each stands for

    @classmethod
    def of_classes(cls, classes: list[Any]) -> "Level":
        numbers = np.arange(len(classes))
        return cls(numbers, numbers, classes, None, tags_of(numbers, numbers, len(classes)))

    @classmethod
    def of_themes(cls, taxonomy: Taxonomy) -> "Level":
        order = np.argsort(taxonomy.ids == taxonomy.other_id, kind="stable")
        names, categories = taxonomy.names, taxonomy.category_names
        members = tags_of(np.arange(len(order)), order, len(order))
        shown = [categories[cluster] for cluster in order] if taxonomy.categories else None
        return cls(order, taxonomy.ids[order], [names[c] for c in order], shown, members)

    @classmethod
    def of_categories(cls, taxonomy: Taxonomy) -> "Level":
        is_last = [taxonomy.other_id in category.members for category in taxonomy.categories]
        order = np.argsort(is_last, kind="stable")
        categories = [taxonomy.categories[position] for position in order]
        members = tags_of(
            taxonomy.category_of, np.arange(len(taxonomy.themes)), len(taxonomy.themes)
        )
        ids, names = np.array([each.id for each in categories]), [each.name for each in categories]
        return cls(np.arange(len(order)), ids, names, None, members[order])

    def columns(self, pd: Any) -> dict[str, Any]:
        """Return the columns that say what each row is."""
        names = pd.Series(self.names, dtype=object)
        if self.categories is None:
            return {"cluster": self.numbers, "id": self.ids, "name": names}
        categories = pd.Series(self.categories, dtype=object)
        return {"cluster": self.numbers, "id": self.ids, "name": names, "category": categories}


class Counted(NamedTuple):
    """Documents with their themes, and with the columns that came with them."""

    mentions: Mentions  # of themes, which for a classifier are its classes
    clusters: Mentions  # of clusters
    labels: Ints  # each document's main theme
    keys: Keys | None  # shared by copies of a document; only with a column `by` or `y`
    columns: dict[str, Any]  # as the user passed them, or from Dask as pandas Series
    quotable: Reading  # rows to quote from, placed in their clusters
    quoted: Ints  # the position of each one's document


def combined(parts: list[Counted], *, is_sampled: bool) -> Counted:
    """Join consecutive parts. If `is_sampled`, keep the quotable rows with the lowest keys."""
    if len(parts) == 1 and not is_sampled:
        return parts[0]

    def mentions(some: list[Mentions]) -> Mentions:
        tags, weights, is_blank = zip(*some, strict=True)
        return Mentions(
            sparse.vstack(tags, format="csr"), np.concatenate(weights), np.concatenate(is_blank)
        )

    starts = np.cumsum([0, *(len(part.labels) for part in parts)])
    quoted = np.concatenate([part.quoted + n for part, n in zip(parts, starts, strict=False)])
    rows = joined([part.quotable for part in parts])
    by_key = np.argsort(rows.keys, kind="stable")
    kept = np.sort(by_key[rank_in_group(rows.placed[by_key]) < MAX_QUOTABLE])
    keys = [part.keys for part in parts if part.keys is not None]
    return Counted(
        mentions([part.mentions for part in parts]),
        mentions([part.clusters for part in parts]),
        np.concatenate([part.labels for part in parts]),
        np.concatenate(keys) if keys else None,
        {name: joined_columns([part.columns[name] for part in parts]) for name in parts[0].columns},
        rows.take(kept),
        quoted[kept],
    )
