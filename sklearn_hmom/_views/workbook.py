"""A workbook in which somebody without Python reviews the themes and the documents."""

from collections.abc import Hashable
from numbers import Real
from typing import Any

import narwhals
import numpy as np

from .._coding.codebook import COLUMNS, SEPARATOR, exported
from .._coding.reading import texts_and_vectors
from .._data.frames import (
    as_text,
    cells,
    computed,
    import_pandas,
    is_dask,
    pandas_index,
    reusable,
    table_columns,
)
from .._describe.words import row_of
from .._model.mentions import Mentions
from .._numeric.sparse import divide
from .._utils.warning import warn
from .document_tables import document_info
from .overwriting import CHECKSUM, check_replaceable, checked_path, checksum
from .reviews import has_several
from .source import Source, find_source, find_texts
from .spreadsheet import Column, Spreadsheet, check_size
from .trends import topic_trends

TEXT_WIDTH, ROW_PIXELS = 70, 20

_CODEBOOK_NOTES = {
    "id": "Identifies the theme. Leave it as it is, and keep every row.",
    "category": "To move a theme, type another category, or a new one.",
    "name": "To rename a theme, type over its name. Rows with one name become one theme. To be rid "
    "of a theme, give it the name of the last row, which holds what fits no theme.",
    "description": "Say what belongs here, for other readers.",
    "keywords": "Words that mark the theme, with semicolons between them.",
    "size": "The rows in Documents that have this theme: their number, or their total weight.",
    "share": "Of the documents that are not blank.",
}
_REVIEW_NOTE = (
    "For each row that you read, choose the right theme, also where the model had it right. Leave "
    "the other rows blank. You may sort and filter, and type a name for a new theme."
)
_PROBABILITY_NOTE = (
    "How clearly the words favor this theme over the model's others. It is not the chance that you "
    "will agree, and its mean is not the accuracy. Only a review of random rows measures that."
)
_SHARE_NOTE = (
    "How much of the document is about its main theme. It is not the chance that you will agree, "
    "and its mean is not the accuracy. Only a review of random rows measures that."
)


def export_excel(
    model: Any,
    X: Any,
    path: Any,
    *,
    text: Any = None,
    by: Any = None,
    freq: Any = None,
    sample_weight: Any = None,
) -> None:
    """Write a workbook for reviewing the themes and the documents. It needs the `excel` extra.

    **Codebook** is the table of :func:`export_codebook`, with each theme's size in X and a chart.
    **Documents** has the rows and columns of X, and then `theme`, `category`, `runner_up`,
    `probability` and an empty `review` with a drop-down list of the themes. Where a document can
    have several, `themes` lists them. A note on each header says what the column means. The index
    of X comes along, so that a sample can be joined back; without a name, it is called `index`.

    Read both back with ``pandas.read_excel(path, sheet_name=None, keep_default_na=False)``, for
    :meth:`TopicTree.apply_codebook`, :meth:`TopicTree.refit` and :func:`audit`.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model that reads texts. Only a :class:`TopicTree` takes an edited Codebook back.
    X : texts, or a table
        The documents: at most 1,048,575. The columns of a table keep their names, but one called
        `review` becomes `review_original`. If another name is taken, ours starts with `coded_`.
    path : str, path or binary file
        Where to write; it must end in ``.xlsx``. A file there is replaced only once the new one
        is whole, and a workbook only if that loses nobody's work.
    text : str or list of str, default=None
        The column of X that holds the texts, or the columns that `model` takes, such as those of
        texts and vectors. By default it takes all of X.
    by : str or array-like of shape (n_documents,), default=None
        Each document's date or segment, or the column of X that has it. It adds the sheet
        **Trends**, with the table of :func:`topic_trends`.
    freq : str or pandas offset, default=None
        The length of a period, as in :func:`topic_trends`.
    sample_weight : str or array-like of shape (n_documents,), default=None
        What each row counts as in sizes, shares and trends, or the column of X that says so.

    Raises
    ------
    FileExistsError
        If `path` is another workbook, or has reviews or edits that `model` has not taken over.

    Notes
    -----
    A text stays text, even if it starts with ``=``. One of over 32,767 characters is cut, and
    control characters are replaced; both are marked, with a warning. Dates keep the clock of their
    time zone, and lose the zone. Whole numbers of over 15 digits, and dates before March 1900,
    are written as text.

    Examples
    --------
    >>> from io import BytesIO
    >>> import pandas as pd
    >>> from sklearn_hmom import TopicTree, export_excel
    >>> texts = ["My parcel is late.", "Late parcel", "Card declined.", "Declined card"] * 5
    >>> df = pd.DataFrame({"ticket": range(20), "text": texts})
    >>> export_excel(TopicTree(2).fit(texts), df, file := BytesIO(), text="text")
    >>> pd.read_excel(file, "Documents").columns.tolist()
    ['ticket', 'text', 'theme', 'category', 'runner_up', 'probability', 'review']
    """
    import_pandas("export_excel")
    source, spreadsheet, X = find_source(model), Spreadsheet(), reusable(X)
    if by is None and freq is not None:
        raise ValueError("freq was given without by. Pass by too: the date of each document.")
    if not hasattr(path, "write"):
        check_replaceable(path := checked_path(path), source)
    check_size("Documents", X.shape[0] if not is_dask(X) and hasattr(X, "shape") else len(X))
    X = computed(X)
    table, documents = _table_and_documents(source, X, text)
    by = _column(table, "by", by) if isinstance(by, str) else by
    if isinstance(weights := reusable(sample_weight), str):
        weights = _column(table, "sample_weight", weights)

    mentions = source.code(documents, sample_weight=weights).mentions
    if not len(mentions.weights):
        raise ValueError("X has no rows. Pass the documents to review.")
    codebook = _codebook(source, mentions)
    own = _own_columns(source, X, table, documents)
    rows = _with_index(X, _joined(own, _coded(source, model, documents, mentions)))
    if by is not None:
        trends = topic_trends(model, documents, by, freq=freq, sample_weight=weights)

    _add_chart(spreadsheet, spreadsheet.add("Codebook", codebook), codebook)
    _add_drop_down(spreadsheet.add("Documents", rows), rows, codebook)
    if by is not None:
        spreadsheet.add("Trends", _trend_columns(trends))
    editable = (column.cells for name, column in codebook.items() if name in COLUMNS)
    spreadsheet.book.set_custom_property(CHECKSUM, checksum(zip(*editable, strict=True)))
    spreadsheet.save(path)


def _table_and_documents(source: Source, X: Any, text: Any) -> tuple[dict[Any, Any] | None, Any]:
    """Return the columns of X if it is a table, and the part of it that the model takes."""
    table = table_columns(X)
    if text is None:
        if table is not None and len(table) > 1 and source.coder is not None and not source.steps:
            try:
                texts_and_vectors(X)
            except ValueError:
                raise ValueError(
                    f"X has the columns {list(table)!r:.200}. Say which holds the texts, as in "
                    'text="comment".'
                ) from None
        return table, X
    if isinstance(text, Hashable):
        return table, _column(table, "text", text)
    for name in text:
        _column(table, "text", name)
    return table, narwhals.from_native(X, eager_only=True)[:, list(text)].to_native()


def _column(table: dict[Any, Any] | None, argument: str, name: Any) -> Any:
    if table is None:
        raise ValueError(f"{argument}={name!r:.60} names a column, but X is no table. Pass one.")
    if name not in table:
        raise ValueError(
            f"{argument}={name!r:.60} is no column of X. Pass one of {list(table)!r:.200}."
        )
    return table[name]


def _own_columns(
    source: Source, X: Any, table: dict[Any, Any] | None, documents: Any
) -> dict[Any, Column]:
    """Return the user's columns, but for vectors, which nobody can read."""
    if table is None:
        is_direct = source.coder is not None and not source.steps
        texts = texts_and_vectors(X)[0] if is_direct else find_texts(source.steps, X)
        if texts is None:
            raise ValueError(
                "X holds no texts to review. Pass the texts, and a model that reads them: a "
                "TopicTree, or a Pipeline that starts with a vectorizer."
            )
        name = getattr(X, "name", None)
        table = {name if isinstance(name, str) and name else "text": texts}
        is_read = set(table)
    else:
        is_read = set(table_columns(documents) or [n for n in table if table[n] is documents])
    columns = dict[Any, Column]()
    for name, column in table.items():
        values = cells(column).tolist()
        if name not in is_read:
            columns[name] = Column(values)
        elif not any(map(_is_vector, values)):
            # A number among texts is a text too, and is sorted and filtered as one.
            has_text = any(isinstance(cell, str) for cell in values)
            shown = [as_text(c) if has_text and isinstance(c, Real) else c for c in values]
            columns[name] = Column(shown, width=TEXT_WIDTH if has_text else None)
    return columns


def _is_vector(cell: Any) -> bool:
    is_list = np.iterable(cell) and not isinstance(cell, str | bytes)
    return is_list and isinstance(next(iter(cell), None), Real)


def _with_index(X: Any, columns: dict[Any, Column]) -> dict[Any, Column]:
    """Put an index first if it has a name, and else last, unless it only counts the rows."""
    index = pandas_index(X)
    if index is None or (not any(index.names) and np.array_equal(index, range(len(index)))):
        return columns
    levels = dict[Any, Column]()
    for level, name in enumerate(index.names):
        title = _unused(name or "index", {*columns, *levels}, "{}_")
        levels[title] = Column(cells(index.get_level_values(level)).tolist())
    return levels | columns if any(index.names) else columns | levels


def _coded(source: Source, model: Any, documents: Any, mentions: Mentions) -> dict[str, Column]:
    """Return the model's answers, and the column for the reviewer's."""
    info, names = document_info(model, documents), _names(source)
    is_named = source.classifier is not None
    main = info["name"].tolist() if is_named else [names[each] for each in info["cluster"]]
    columns, note = {"theme": Column(main, "The model's answer.")}, _REVIEW_NOTE
    if source.by_passage:
        rows = (row_of(mentions.tags, row)[0] for row in range(len(info)))
        lists = [SEPARATOR.join(names[each] for each in themes) for themes in rows]
        columns["themes"] = Column(lists, "Every theme that the document mentions.")
    if has_several(source):
        note += " For an audit, type all that apply, with semicolons between them."
    if "category" in info:
        columns["category"] = Column(info["category"].tolist(), "That of the theme.")
    width = min(max(len(str(name)) for name in [*names, "review"]) + 4, 40)
    is_share = source.by_passage or (not is_named and source.model.admixture is not None)
    return columns | {
        "runner_up": Column(info["runner_up"].tolist(), "The model's second choice."),
        "probability": Column(
            info["probability"].round(4).tolist(),
            _SHARE_NOTE if is_share else _PROBABILITY_NOTE,
            number_format="0.00",
        ),
        "review": Column([None] * len(info), note, width, is_for_typing=True),
    }


def _names(source: Source) -> list[Any]:
    """Return each class, or each cluster's name, or else its number."""
    if source.classifier is not None:
        return list(source.classifier.classes_.tolist())
    return [name or number for number, name in enumerate(source.model.taxonomy.names)]


def _joined(own: dict[Any, Column], coded: dict[str, Column]) -> dict[Any, Column]:
    """Put the columns side by side. Only `review` takes a name from the user's."""
    if "review" in own:
        title = _unused("review_original", set(own), "{}_")
        warn(f"X's column 'review' is {title!r} in the workbook, where 'review' is for the themes.")
        own = {title if name == "review" else name: column for name, column in own.items()}
    return own | {_unused(name, set(own), "coded_{}"): column for name, column in coded.items()}


def _unused(name: Any, taken: set[Any], pattern: str) -> Any:
    while name in taken:
        name = pattern.format(name)
    return name


def _codebook(source: Source, mentions: Mentions) -> dict[str, Column]:
    if source.coder is None:
        level, names = source.level(), _names(source)
        order = level.numbers.tolist()
        columns = {"id": Column(level.ids.tolist()), "name": Column([names[n] for n in order])}
    else:
        widths = {"description": 30, "keywords": 45}
        columns = {
            name: Column(
                column, _CODEBOOK_NOTES[name], widths.get(name), is_for_typing=name != "id"
            )
            for name, column in zip(COLUMNS, zip(*exported(source.coder), strict=True), strict=True)
        }
        order = [source.model.taxonomy.clusters[id_] for id_ in columns["id"].cells]
    sizes = mentions.sizes(with_blanks=source.other is not None)[order]
    shares = divide(mentions.sizes(with_blanks=False) * 1.0, np.asarray(mentions.total))[order]
    return columns | {
        "size": Column(sizes.tolist(), _CODEBOOK_NOTES["size"], number_format="#,##0"),
        "share": Column(shares.tolist(), _CODEBOOK_NOTES["share"], number_format="0.0%"),
    }


def _trend_columns(trends: Any) -> dict[Any, Column]:
    return {
        name: Column(cells(column).tolist(), number_format="0.0%" if name == "share" else "General")
        for name, column in trends.drop(columns="cluster").items()
    }


def _add_chart(spreadsheet: Spreadsheet, sheet: Any, codebook: dict[str, Column]) -> None:
    n_themes = len(codebook["name"].cells)
    names, sizes = (
        ["Codebook", 1, place, n_themes, place]
        for place in map([*codebook].index, ["name", "size"])
    )
    chart = spreadsheet.book.add_chart({"type": "bar"})
    style = {"fill": {"color": "#4C78A8"}, "gap": 40, "data_labels": {"value": True}}
    chart.add_series({"categories": names, "values": sizes} | style)
    chart.set_title({"name": "Documents by theme", "name_font": {"size": 12}})
    chart.set_y_axis({"reverse": True, "interval_unit": 1})
    chart.set_x_axis({"visible": False, "major_gridlines": {"visible": False}, "min": 0})
    chart.set_legend({"none": True})
    chart.set_size({"width": 560, "height": ROW_PIXELS * (n_themes + 5)})
    # Position 3 keeps its place and size when rows are filtered.
    sheet.insert_chart(1, len(codebook) + 1, chart, {"object_position": 3})


def _add_drop_down(sheet: Any, rows: dict[Any, Column], codebook: dict[str, Column]) -> None:
    """Offer the Codebook's own cells: they follow its edits, and a list ends at 255 letters."""
    letter, place = chr(ord("A") + [*codebook].index("name")), [*rows].index("review")
    options = {
        "validate": "list",
        "source": f"=Codebook!${letter}$2:${letter}${len(codebook['name'].cells) + 1}",
        "error_type": "warning",
        "error_title": "Not one theme of the Codebook",
        "error_message": "Keep it if you mean a new theme, or several.",
    }
    sheet.data_validation(1, place, len(rows["review"].cells), place, options)
