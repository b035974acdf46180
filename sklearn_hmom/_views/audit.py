"""Say how right a model is, from a random sample that a person has reviewed."""

import math
import textwrap
import unicodedata
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from .._coding.reading import uncounted
from .._data.block import UNPLACED
from .._data.frames import import_pandas, reusable
from .._data.parts import Part, pair
from .._data.sample import row_keys
from .._describe.listing import printable
from .._describe.words import shorten
from .._model.routing import Pins
from .._numeric.sparse import divide
from .._utils.typing import Bools, Floats, Ints, Keys, Sparse
from .._utils.warning import warn
from .counted import Counted, Level
from .estimates import Estimate, is_uneven, leaning, proportion, true_shares
from .reviews import as_column, has_several, read_reviews
from .source import Source, count, find_source

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_SKIPPED = 0.05  # of the documents, in themes that an uneven sample has no row of
MOST_COMPARED = 10_000  # rows whose probabilities are compared with those of the sample
FEW_ROWS = 100  # with fewer, the accuracy can be off by over ten points
MANY_ROWS = 1000  # with fewer, a tenth of a percent means nothing
LINE_LETTERS, NAME_LETTERS = 96, 32

_DRAW = "Review rows that are drawn at random, as by df.sample(200), and leave the others blank."


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """The result of :func:`audit`, which describes its attributes. It prints as a report."""

    accuracy: float
    interval: tuple[float, float]
    table: "DataFrame"
    n_reviewed: int
    n_left_out: int
    notes: tuple[str, ...]
    _unit: str  # what a row of the table is
    _has_several: bool
    _other: int | None  # the row of Other

    def __repr__(self) -> str:
        decimals, unit = int(self.n_reviewed >= MANY_ROWS), self._unit
        rows = [[unit.title(), "As coded", "True share", "95% interval", "Precision", "Recall"]]
        for row in sorted(self.table.itertuples(), key=self._rank):
            name = printable(shorten(" ".join(str(row.name).split()), NAME_LETTERS))
            shares = _percent(row.share, decimals), _percent(row.estimate, decimals)
            rates = _rate(row.precision, row.coded), _rate(row.recall, row.reviewed)
            rows.append([name, *shares, _range(row.low, row.high, decimals), *rates])
        agreed = f"on every {unit}" if self._has_several else f"with the model's {unit}"
        heading = (
            f"Accuracy: {_percent(self.accuracy, decimals)} "
            f"(95% interval: {_range(*self.interval, decimals)})\n"
            f"That is how often the reviewer agreed {agreed}, in {_documents(self.n_reviewed)}."
        )
        notes = (
            f"As coded: the share of the documents that the model gives this {unit}.",
            "True share: an estimate of what the reviewer would find by reading them all.",
            "Precision: of the reviewed documents that the model put here, those that belong here.",
            "Recall: of the reviewed documents that belong here, those that the model put here.",
            *self.notes,
        )
        wrapped = (textwrap.fill(note, LINE_LETTERS) for note in notes)
        return "\n".join([heading, "", *_aligned(rows), "", *wrapped])

    def _rank(self, row: Any) -> tuple[bool, float]:
        return row.Index == self._other, -row.estimate


def audit(model: Any, X: Any, y: Any, *, level: str = "theme", sample_weight: Any = None) -> Audit:
    """Measure a model's accuracy, and each theme's true share, on a reviewed random sample.

    Documents whose theme the tree was told, by `refit`, `move` or examples, would flatter it. They
    are left out, with a warning, as are blank ones. It needs pandas.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model, as in :func:`top_words`.
    X : array-like, sparse matrix, DataFrame or list of str
        All the documents to report on, as `model` takes them. Those that nobody reviewed make the
        shares' intervals narrower.
    y : array-like of shape (n_documents,)
        The reviewer's theme for a random sample of the rows, whether the model was right or wrong,
        and a blank for the others. Names are read as by :meth:`TopicTree.refit`, and a new one gets
        a row in the table. For a tree of passages or a classifier of several labels, all that
        apply: as a list or as "a; b", or for that classifier as the indicator that `fit` takes.
    level : {"theme", "category"}, default="theme"
        What must be right. For categories, `y` may name themes or categories.
    sample_weight : array-like of shape (n_documents,), default=None
        What each row counts as, such as its weight in a survey. It must not have decided which
        rows were drawn.

    Returns
    -------
    Audit
        It prints as a report, and has these attributes:

        `accuracy` and `interval`
            The share of the sample on which model and reviewer agree, and its 95% interval. With
            several themes, they must agree on all of a document's.
        `table`
            A row per theme: its `name`; the number of sampled documents that were given it by the
            reviewer (`reviewed`) and by the model (`coded`); `precision` and `recall` in the
            sample, or NaN; its `share` of X as coded; and the true share's `estimate`, with the
            95% interval from `low` to `high`.
        `n_reviewed`, `n_left_out` and `notes`
            The numbers of reviewed documents that count and that do not, and the report's caveats.

    Raises
    ------
    ValueError
        If the sample is plainly not random: it skips themes, or has the surest or the least sure
        rows. One that takes a fixed number at random from each theme is weighted, and is fine.

    See Also
    --------
    export_excel : A workbook in which to review the sample.

    Examples
    --------
    >>> from sklearn_hmom import TopicTree, audit
    >>> texts = ["My parcel is late.", "Late parcel", "Card declined.", "Declined card"] * 50
    >>> tree = TopicTree(2, keywords={"Delivery": ["parcel"], "Cards": ["card"]}).fit(texts)
    >>> y = ["Delivery", "Delivery", "Cards", "Delivery"] * 10 + [""] * 160
    >>> result = audit(tree, texts, y)
    >>> result.accuracy
    0.75
    >>> result.table.set_index("name").loc["Cards", ["share", "precision", "estimate"]].tolist()
    [0.5, 0.5, 0.25]
    """
    pd, source = import_pandas("audit"), find_source(model)
    if y is None:
        raise ValueError(f"audit needs y, a reviewer's themes. {_DRAW}")
    X, themes = reusable(X), source.level(level)
    counted = source.code(X, quotes=True, y=as_column(source, y), sample_weight=sample_weight)
    reviews = read_reviews(source, counted.columns["y"], themes, by_category=level == "category")
    coded, weights, is_blank = counted.mentions.of_groups(themes.members)
    coded.resize(reviews.tags.shape)
    is_counted, is_taught = ~is_blank & (weights > 0), _are_taught(source, X, counted)
    is_open = is_counted & ~is_taught
    is_sampled = reviews.is_read & is_open
    notes = _left_out(reviews.is_read & (weights > 0), is_taught, is_blank)
    n_left_out = int(np.sum(reviews.is_read & (weights > 0) & ~is_open))

    names = _names(source, themes) + reviews.new_names
    factors = _sampling_factors(source, counted, is_open, is_sampled)
    sample_weights = (weights * factors)[is_sampled]
    given, found = coded[is_sampled], reviews.tags[is_sampled]
    accuracy = proportion(abs(given - found).sum(axis=1) == 0, sample_weights)
    rest = true_shares(
        coded[is_open], weights[is_open], np.flatnonzero(is_sampled[is_open]), found, sample_weights
    )
    if not has_several(source):
        rest = _adding_to_one(rest)
    known, total = (weights * (is_counted & is_taught)) @ coded, weights @ is_counted
    estimate, low, high = (known + weights @ is_open * np.array(rest)) / total
    table = pd.DataFrame(
        {"name": pd.Series(names, dtype=object)}
        | _agreement(given, found, sample_weights)
        | {"share": (weights * is_counted) @ coded / total}
        | {"estimate": estimate, "low": low, "high": high}
    )

    if is_sampled.sum() > 1 and not given.multiply(found).sum():
        notes.append("The reviewer agreed with no document. Were the right ones left blank?")
        warn(f"{notes[-1]} An audit needs a theme in y for each row that was read, right or wrong.")
    if is_sampled.sum() < FEW_ROWS:
        notes.append("The sample is small, so quote the intervals and not the single figures.")
    if (factors != 1).any():
        notes.append("Some themes were sampled more than others, which the figures correct for.")
    if sample_weight is not None:
        notes.append("Percentages are weighted, and counts are not.")
    if reviews.new_names:
        notes.append(f"The model lacks {', '.join(map(repr, reviews.new_names))}.")
    if source.classifier is not None and source.classifier._labeled_keys is None:
        notes.append("This holds only if the classifier was not fitted on these reviews.")
    return Audit(
        accuracy.value,
        (accuracy.low, accuracy.high),
        table,
        int(is_sampled.sum()),
        n_left_out,
        tuple(notes),
        "class" if source.classifier is not None else level,
        has_several(source),
        None if source.other is None else len(themes.names) - 1,
    )


def _names(source: Source, themes: Level) -> list[Any]:
    """Keep the type of a class, and call a cluster that has no name by its words."""
    return list(source.labels_of(themes) if None in themes.names else themes.names)


def _are_taught(source: Source, X: Any, counted: Counted) -> Bools:
    """Find the documents whose theme the model was told, or that of one of their passages."""
    assert counted.keys is not None
    model = source.rules.model
    is_taught: Bools = model.taxonomy.reviewed(counted.keys) != UNPLACED
    if source.by_passage and len(model.taxonomy.reviewed_keys):
        is_taught |= np.concatenate(pair(X).map(_have_reviewed_passage, source).collect())
    if (pins := model.assigner.pins) is not None:
        is_taught |= np.concatenate(pair(X).map(_are_pinned, source, pins).collect())
    if source.classifier is not None and (keys := source.classifier._labeled_keys) is not None:
        is_taught |= np.isin(np.concatenate(pair(X).map(_keys_of_counts, source).collect()), keys)
    return is_taught


def _have_reviewed_passage(part: Part, source: Source) -> Bools:
    passages = uncounted(Part(count(source.steps, part.X), {}), by_passage=True)
    is_reviewed = source.rules.model.taxonomy.reviewed(passages.keys) != UNPLACED
    return np.bincount(passages.documents, is_reviewed) > 0


def _keys_of_counts(part: Part, source: Source) -> Keys:
    return row_keys(source.read(part).block().counts)


def _are_pinned(part: Part, source: Source, pins: Pins) -> Bools:
    documents = source.rules.model.vocabulary.encode(source.read(part).whole_documents())
    return np.isin(np.arange(len(documents.weights)), pins.find(documents)[0])


def _left_out(is_read: Bools, is_taught: Bools, is_blank: Bools) -> list[str]:
    """Say which reviewed documents do not count, and require one that does."""
    n_blank, n_taught = np.sum(is_read & is_blank), np.sum(is_read & is_taught & ~is_blank)
    if not is_read.any():
        raise ValueError(f"y has no theme for any row that counts. {_DRAW}")
    if n_blank + n_taught == is_read.sum():
        raise ValueError(
            "Every reviewed document is blank, or has taught this model, which then repeats the "
            "answer. Audit the model from before that review, or review other random rows."
        )
    notes = []
    if n_taught:
        notes.append(f"Left out: {_documents(n_taught)} that the model had learned from.")
        warn(f"{notes[-1]} Those would flatter it. For a larger sample, review other rows.")
    if n_blank:
        notes.append(f"Left out: {_documents(n_blank)} without words.")
    return notes


def _sampling_factors(
    source: Source, counted: Counted, is_open: Bools, is_sampled: Bools
) -> Floats:
    """Return 1 for each row of a random sample. In an uneven one, weigh each theme by its size."""
    if side := _leaning(source, counted, is_open, is_sampled):
        raise ValueError(
            f"The reviewed rows are those that the model is {'most' if side > 0 else 'least'} sure "
            f"of, so they do not show how right it is elsewhere. Pass them to refit. {_DRAW}"
        )
    labels, n_themes = counted.labels, counted.mentions.tags.shape[1]
    sizes, n_read = (
        np.bincount(labels[each], minlength=n_themes) for each in (is_open, is_sampled)
    )
    if not is_uneven(sizes, n_read):
        return np.ones(len(labels))
    if (skipped := sizes @ (n_read == 0) / sizes.sum()) > MOST_SKIPPED:
        raise ValueError(
            f"The reviewed rows are no random sample of X: none is from themes that hold "
            f"{skipped:.0%} of it. {_DRAW} To audit a part of X, pass only that part."
        )
    return divide(sizes * 1.0, n_read * 1.0)[labels]


def _leaning(source: Source, counted: Counted, is_open: Bools, is_sampled: Bools) -> int:
    """Compare the probabilities of the sample with those of other documents of its themes."""
    step, documents = max(len(counted.quoted) // MOST_COMPARED, 1), counted.quoted
    is_compared = is_open[documents] & (is_sampled[documents] | (documents % step == 0))
    rows, documents = counted.quotable.take(is_compared), documents[is_compared]
    if not len(rows):
        return 0
    if source.classifier is None:
        chances = source.rules.probabilities(rows, source.rules.code(rows))
    else:
        chances = source.class_probabilities(rows)
    documents, owners = np.unique(documents, return_inverse=True)
    sureness = np.bincount(owners, chances.max(axis=1)) / np.bincount(owners)
    return leaning(sureness, counted.labels[documents], is_sampled[documents])


def _adding_to_one(shares: Estimate) -> Estimate:
    value = shares.value / shares.value.sum()
    return Estimate(value, np.minimum(shares.low, value), np.maximum(shares.high, value))


def _agreement(given: Sparse, found: Sparse, weights: Floats) -> dict[str, Ints | Floats]:
    agreed = weights @ sparse.csr_array(given.multiply(found))
    with np.errstate(invalid="ignore"):
        precision, recall = agreed / (weights @ given), agreed / (weights @ found)
    counts = {"reviewed": found.sum(axis=0), "coded": given.sum(axis=0)}
    return counts | {"precision": precision, "recall": recall}


def _documents(n: Any) -> str:
    return f"{n:,} reviewed document{'s' * int(n != 1)}"


def _percent(share: float, decimals: int) -> str:
    """Round to neither 0% nor 100% what is not."""
    least = 0.01 / 10**decimals
    if 0 < round(min(share, 1 - share), 12) < least / 2:
        return f"<{least:.{decimals}%}" if share < 0.5 else f">{1 - least:.{decimals}%}"
    return f"{share:.{decimals}%}"


def _range(low: float, high: float, decimals: int) -> str:
    """Round outward."""
    scale = 100 * 10**decimals
    low, high = math.floor(round(low * scale, 9)) / scale, math.ceil(round(high * scale, 9)) / scale
    return f"{low:.{decimals}%} to {high:.{decimals}%}"


def _rate(rate: float, n_rows: int) -> str:
    return f"{_percent(rate, 0)} of {n_rows:,}" if n_rows else "-"


def _aligned(rows: list[list[str]]) -> list[str]:
    """Set the first column to the left, and the others to the right."""

    def width(cell: str) -> int:
        letters = (letter for letter in cell if not unicodedata.combining(letter))
        return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in letters)

    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    return [
        name
        + " " * (widths[0] - width(name))
        + "".join(cell.rjust(size + 2) for cell, size in zip(cells, widths[1:], strict=True))
        for name, *cells in rows
    ]
