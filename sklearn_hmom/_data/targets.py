"""Read a `y` in which only some rows carry a label, however a file has spelled the others."""

import re
import traceback
import unicodedata
from collections.abc import Collection, Hashable, Iterable, Mapping
from functools import cache
from numbers import Integral, Real
from typing import Any, NamedTuple, cast

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import column_or_1d

from .._utils.typing import Bools, Floats, Ints
from .._utils.warning import warn
from .frames import cells, computed, is_dask, is_missing
from .validation import check_sample_weight

NOT_KNOWN = -1  # in an indicator of several labels, beside 0 and 1
_CELLS = {"0": 0, "false": 0, "1": 1, "true": 1}

# What NumPy and pandas write for a missing value. "None" and "NA" can be real classes.
_BLANKS = {"", "nan", "<na>"}
# Spellings that are suspected of marking unlabeled rows when they fill y.
_USUAL_MARKERS = {"-1", "-", "?", "na", "n/a", "#n/a", "none", "null", "unlabeled", "unlabelled"}
# A whole number as spreadsheets write it: -1.0, -1,00 or '-1.
_WHOLE_NUMBER = re.compile(r"'?(-?\d+)(?:\.0*|,00?)?")
# What typing and pasting leave at the start and the end of a label.
_QUOTES = "\"'`\u2018\u2019\u201c\u201d\u201e\u00ab\u00bb "
_STOPS = ".,;:!?\u3001\u3002"
_ONE_LABEL_PER_ROW = (
    "Pass one label per row. For several, pass TopicClassifier the indicator matrix that "
    "sklearn.preprocessing.MultiLabelBinarizer().fit_transform(y) gives."
)


class Targets(NamedTuple):
    """Which rows are labeled, and the labels of those rows alone."""

    is_labeled: Bools
    labels: NDArray[Any]


class LabeledRows(NamedTuple):
    """The positions, labels and weights of the rows that count."""

    rows: Ints
    labels: NDArray[Any]
    weights: Floats
    lacks_marker: bool


def check_targets(
    y: ArrayLike | None, n_rows: float, unlabeled: object, null_label: object = None
) -> Targets:
    """Set aside the rows marked `unlabeled`, and require class labels of the others."""
    if y is None:
        raise ValueError(
            "This call requires y to be passed, but the target y is None. Pass one label per row."
        )
    values = as_vector(y)
    _check_length(len(values), n_rows)
    check_marker("unlabeled", unlabeled)
    is_labeled = ~matches(values, unlabeled)
    if null_label is not None:  # "" may be the null label while NaN is the marker
        is_labeled |= equals(values, null_label)
    return Targets(is_labeled, _as_class_labels(values[is_labeled]))


def check_themes(
    y: ArrayLike, n_rows: int, argument: str = "y", *, numbers_are_names: bool = True
) -> tuple[Ints, list[Any]]:
    """Return each row's position among the distinct themes, and those. A blank or -1 gets -1.

    Themes are strings without stray spaces; unless `numbers_are_names`, numbers stay integers.
    """
    values = as_vector(y)
    if len(values) != n_rows:
        raise ValueError(
            f"{argument} has {len(values)} entries, but X has {n_rows} rows. Pass one per row, and "
            "leave it blank where there is nothing to say."
        )

    def read(value: Any) -> str | int:
        if isinstance(value, bool) or not isinstance(value, Real):
            return " ".join((value.decode() if isinstance(value, bytes) else str(value)).split())
        if not float(value).is_integer():
            raise ValueError(f"{argument} holds {value!r}. Pass names or whole numbers.")
        number = int(cast("float", value))  # one blank cell makes floats of a column of integers
        return str(number) if numbers_are_names else number

    rows = np.flatnonzero(~matches(values, "") & ~matches(values, -1))
    given = list(map(read, values[rows].tolist()))
    themes = sorted(set(given), key=str)
    positions = np.full(n_rows, -1)
    positions[rows] = list(map({theme: at for at, theme in enumerate(themes)}.get, given))
    return positions, themes


def is_partly_labeled(y: Any) -> bool:
    """Tell whether `y` is a column with both themes and blanks."""
    if is_dask(y) or not np.iterable(y) or len(getattr(y, "shape", [0])) != 1:
        return False
    values = cells(y)
    if not all(isinstance(value, Hashable) for value in values[:1]):
        return False
    is_blank = matches(values, "") | matches(values, -1)
    # Of two classes, one may well be -1.
    return bool(is_blank.any() and not is_blank.all() and set(values) != {-1, 1})


def check_keywords(keywords: Mapping[Any, Iterable[str]]) -> tuple[list[str], NDArray[Any]]:
    """Return all the keywords, and the class of each."""
    if not hasattr(keywords, "items") or not len(keywords):
        raise ValueError(
            "keywords must give the words of each theme or class. Pass a dict such as "
            '{"billing": ["invoice", "refund"], "login": ["password"]}.'
        )
    words, classes = [], []
    for label, given in keywords.items():
        if isinstance(given, str):
            parts = [part.strip() for part in given.split("," if "," in given else None)]
            raise ValueError(
                f"The keywords of {label!r} are one string. Pass a list, such as {parts!r}."
            )
        listed = list(given) if np.iterable(given) else []
        if not listed or not all(isinstance(word, str) and word.strip() for word in listed):
            raise ValueError(
                f"The keywords of {label!r} are {given!r}. Pass a list of one or more "
                "strings, none of them blank."
            )
        # A set's order changes from run to run.
        listed = sorted(listed) if isinstance(given, set | frozenset) else listed
        words += listed
        classes += [label] * len(listed)
    return words, as_vector(classes)


def is_indicator(y: Any) -> bool:
    """Tell whether `y` has a column for each of several labels."""
    shape = y.shape if hasattr(y, "shape") else np.asarray(y, dtype=object).shape
    return len(shape) == 2 and shape[1] > 1


def check_indicator(y: Any, n_rows: float, unlabeled: object) -> Targets:
    """Read a table of 0 and 1, with NOT_KNOWN for `unlabeled`. Set aside rows of nothing else."""
    y = computed(y)
    table = np.asarray(y.toarray() if sp.issparse(y) else y.tolist() if np.ma.is_masked(y) else y)
    _check_length(len(table), n_rows)
    check_marker("unlabeled", unlabeled)
    meanings = dict(_CELLS)
    if unlabeled is not None and meanings.setdefault(_spelling(unlabeled), NOT_KNOWN) != NOT_KNOWN:
        raise ValueError(
            f"unlabeled={unlabeled!r} cannot be told from the 0 and 1 of a 2-D y. Mark the cells "
            "that are not known with -1 or np.nan."
        )

    @cache
    def read(value: object) -> int:
        if (meaning := meanings.get(_spelling(value))) is not None:
            return meaning
        remedy = _ONE_LABEL_PER_ROW
        if _spelling(value) in ("", "-1"):
            remedy = (
                f"If it marks what is not known, pass unlabeled={value!r}. If it means that the "
                "label does not apply, replace it with 0."
            )
        raise ValueError(f"A 2-D y is an indicator of 0 and 1, but it holds {value!r}. {remedy}")

    if table.dtype.kind in "biuf":
        values = np.unique(table)
        cells = np.array(list(map(read, values.tolist())), np.int8)[values.searchsorted(table)]
    else:
        values = as_vector(table.ravel()).tolist()
        cells = np.array(list(map(read, values)), np.int8).reshape(table.shape)
    is_labeled = (cells != NOT_KNOWN).any(axis=1)
    return Targets(is_labeled, cells[is_labeled])


def label_names(y: Any) -> NDArray[Any] | None:
    """Return the column names of a table of labels; None if it has none."""
    names = list(getattr(y, "column_names", getattr(y, "columns", ())))
    if not names or not all(isinstance(name, str | Integral) for name in names):
        return None
    return np.array(names, dtype=object if any(isinstance(n, str) for n in names) else None)


def _check_length(n_labels: int, n_rows: float) -> None:
    if n_labels != n_rows and not np.isnan(n_rows):  # Dask may not know its number of rows
        raise ValueError(
            f"y has {n_labels} labels, but X has {n_rows} rows. Pass one label per row, "
            "with the `unlabeled` value for rows that have none."
        )


def check_labeled_rows(
    y: ArrayLike | None,
    sample_weight: ArrayLike | None,
    n_rows: int,
    unlabeled: object,
    null_label: object = None,
    *,
    several: bool = False,
) -> LabeledRows:
    """Return the rows that have a label and a positive weight. There must be one."""
    if several:
        is_labeled, labels = check_indicator(y, n_rows, unlabeled)
    else:
        is_labeled, labels = check_targets(y, n_rows, unlabeled, null_label)
    weights = check_sample_weight(sample_weight, n_rows)
    rows = np.flatnonzero(is_labeled & (weights > 0))
    if not len(rows):
        raise ValueError(
            f"There is no labeled row: each is marked unlabeled={unlabeled!r} or has "
            "zero weight. Label some rows (suggest_documents chooses them) or start from "
            "with_keywords, and cross-validate with LabeledKFold."
        )
    return LabeledRows(rows, labels[weights[is_labeled] > 0], weights[rows], bool(is_labeled.all()))


def encode_classes(
    labels: NDArray[Any], unknown: object, unlabeled: object
) -> tuple[NDArray[Any], Ints]:
    """Return the sorted classes, with `unknown` among them, and each label's position."""
    classes, codes = np.unique(labels, return_inverse=True)
    check_marker("unknown", unknown)
    if unknown is None or position_of(unknown, classes) is not None:
        return classes, codes
    extra = np.array([unknown], dtype=object)
    if matches(extra, unlabeled).any():
        raise ValueError(
            f"unknown={unknown!r} cannot be told from unlabeled={unlabeled!r}. Use one value for "
            "rows that nobody has read, and another for rows that no class fits."
        )
    is_number = isinstance(unknown, Real | np.bool_) and float(unknown).is_integer()
    if not (isinstance(unknown, str) if is_text(classes) else is_number):
        wanted = "a string, such as 'other'" if is_text(classes) else "an integer, such as -2"
        raise ValueError(
            f"unknown={unknown!r} is of another type than the labels in y. Pass {wanted}."
        )
    joined = np.concatenate([classes.astype(object), extra])
    classes, positions = np.unique(
        joined if is_text(classes) else as_numbers(joined), return_inverse=True
    )
    return classes, positions[codes]


def position_of(label: object, classes: NDArray[Any]) -> int | None:
    """Find a label among the classes: as it is, or else in another spelling."""
    found = np.flatnonzero(matches(classes, label))
    return min(found.tolist(), key=lambda position: classes[position] != label, default=None)


def is_text(labels: NDArray[Any]) -> bool:
    """Tell whether checked labels are strings, and not numbers."""
    return isinstance(labels[0], str)


def as_vector(y: Any) -> NDArray[Any]:
    """Return `y` as a flat array, with its values as they were."""
    y = y.toarray() if sp.issparse(y) else computed(y)
    # Left to itself, NumPy would make strings of ["a", nan] and floats of nullable integers.
    values = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if np.ma.is_masked(y) or values.dtype.kind == "T":  # T is NumPy's StringDType
        values = np.array(y.tolist(), dtype=object)
    elif values.dtype.kind == "f" and not isinstance(y, np.ndarray) and np.isnan(values).any():
        values = _as_objects(y, values)
    if values.ndim == 2 and values.shape[1] == 1:
        return np.asarray(column_or_1d(values, warn=True))
    if values.ndim != 1:
        raise ValueError(
            f"y should be a 1d array, but it has shape {values.shape}. {_ONE_LABEL_PER_ROW}"
        )
    kinds = set(map(type, values)) if values.dtype == object else set()
    if any(issubclass(kind, Collection) and not issubclass(kind, str | bytes) for kind in kinds):
        raise ValueError(
            f"Unknown label type: y holds lists or other collections. {_ONE_LABEL_PER_ROW}"
        )
    return values


def _as_objects(y: Any, floats: Floats) -> NDArray[Any]:
    """Read the values of a pandas, polars or Arrow column, or of a table of one, one by one."""
    column = y[y.columns[0]] if hasattr(y, "columns") and floats.shape[1:] == (1,) else y
    for method in "to_list", "to_pylist", "tolist":
        if hasattr(column, method):
            return np.array(getattr(column, method)(), dtype=object).reshape(floats.shape)
    return floats


def _as_class_labels(values: NDArray[Any]) -> NDArray[Any]:
    if find_missing(values).any():
        raise ValueError(
            "y contains NaN or other missing values. If they mark rows without a label, "
            "pass unlabeled=np.nan."
        )
    if values.dtype == object:
        is_string = [isinstance(value, str) for value in values]
        if all(is_string):
            return values
        if any(is_string) or not all(isinstance(value, Real | np.bool_) for value in values):
            raise ValueError(
                "Unknown label type: labels must be all strings or all numbers. If one value "
                "marks rows without a label, pass it as `unlabeled`."
            )
        values = as_numbers(values)
    if values.dtype.kind == "f" and (np.isinf(values) | (values != np.floor(values))).any():
        raise ValueError(
            "Unknown label type: continuous. y holds fractional or infinite numbers; "
            "pass class labels, as integers or strings."
        )
    return values


def as_numbers(values: NDArray[Any]) -> NDArray[Any]:
    """Give an object array of numbers the NumPy type that holds them all exactly."""
    numbers = np.array(values.tolist())
    if numbers.dtype.kind == "f" and len(values) and all(isinstance(v, Integral) for v in values):
        # NumPy makes floats of integers on both sides of 2**63, which joins distinct ones.
        return np.array(list(map(int, values)), dtype=np.uint64 if numbers.min() >= 0 else object)
    return numbers


def accuracy(labels: NDArray[Any], predicted: NDArray[Any], weights: Floats) -> float:
    """Return the weighted share of the labels that were predicted."""
    if predicted.dtype == object and not isinstance(predicted[0], str):
        labels, predicted = labels.astype(str), predicted.astype(str)  # integers beyond 64 bits
    return float(accuracy_score(labels, predicted, sample_weight=weights))


def check_marker(name: str, marker: object) -> None:
    """Require a single value that could stand in `y`."""
    if not isinstance(marker, str | Real | np.generic) and not is_missing(marker):
        raise ValueError(f"{name}={marker!r} is not valid. Pass one string or number, or None.")


def matches(values: NDArray[Any], marker: object) -> Bools:
    """Find a marker in any spelling. None matches nothing; NaN and "" match every blank."""
    if marker is None:
        return np.zeros(len(values), dtype=bool)
    wanted = _spelling(marker)
    if values.dtype != object:
        distinct, codes = np.unique(values, return_inverse=True)
        return np.array([_spelling(value) == wanted for value in distinct], dtype=bool)[codes]
    found = {value for value in set(values) if _spelling(value) == wanted}
    return np.fromiter(map(found.__contains__, values), dtype=bool, count=len(values))


def equals(values: NDArray[Any], marker: object) -> Bools:
    """Find a marker as it was given."""
    found = ~find_missing(values)
    found[found] = not is_missing(marker) and values[found] == marker
    return found


def find_missing(values: NDArray[Any]) -> Bools:
    """Find None, NaN and pandas' NA."""
    if values.dtype == object:
        return np.fromiter(map(is_missing, values), dtype=bool, count=len(values))
    return np.asarray(values != values)


def warn_of_doubtful_classes(
    classes: NDArray[Any],
    codes: Ints,
    null_label: object = None,
    remedy: str = "pass unlabeled={!r}, and mark all such rows in that one way",
) -> None:
    """Warn of classes that look like a marker of unlabeled rows, or like each other."""
    is_real = ~matches(classes, null_label)
    fills_most = np.bincount(codes, minlength=len(classes))[is_real] > len(codes) / 2
    names = classes[is_real].tolist()
    spellings = [_spelling(name) for name in names]
    has_words = not all(_WHOLE_NUMBER.fullmatch(spelling) for spelling in spellings)
    is_signs = len(classes) <= 2 and not has_words  # -1 against +1 is an ordinary problem
    # -1, 0, 1 and -2, ..., 2 can be scales. In -1, 0, 1, 2 the -1 has no counterpart.
    is_lone_negative = len(names) > 3 and sum(text.startswith("-") for text in spellings) == 1
    twins: dict[str, list[object]] = {}
    for name, spelling, is_most in zip(names, spellings, fills_most, strict=True):
        twins.setdefault(_without_punctuation(spelling), []).append(name)
        is_odd = spelling == "" or (spelling == "-1" and (has_words or is_lone_negative))
        if is_odd or (is_most and spelling in _USUAL_MARKERS and not is_signs):
            warn(
                f"{'Most' if is_most else 'Some'} of y is {name!r}, which is being taken as a "
                f"class. If it marks rows without a label, {remedy.format(name)}.",
            )
    if alike := [group for group in twins.values() if len(group) > 1]:
        warn(
            "Some classes differ only by case, spaces, punctuation or number format, and are being "
            f"kept apart: {'; '.join(' and '.join(map(repr, group)) for group in alike[:5])}. If "
            "they are the same, spell them alike, as with y.str.strip(' .').str.lower() in pandas.",
        )


def warn_of_wrapper(n_classes: int, lacks_marker: bool, unlabeled: object) -> None:
    """Warn inside the scikit-learn wrappers that give wrong answers with a marker.

    What they pass to `fit` looks like any problem of two classes, so only the call stack tells.
    """
    if unlabeled is None:
        return
    callers = {frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(None)}
    if "sklearn.multiclass" in callers and lacks_marker:
        warn(
            "OneVsRestClassifier and the other wrappers of sklearn.multiclass recode y as 0 and 1, "
            f"which makes unlabeled={unlabeled!r} a class. Drop the wrapper: TopicClassifier takes "
            "many classes, and several labels per row. If all rows have labels, pass "
            "unlabeled=None.",
        )
    if "sklearn.calibration" in callers and n_classes == 2 and not lacks_marker:
        warn(
            f"CalibratedClassifierCV takes unlabeled={unlabeled!r} for a third class, and so gives "
            "wrong probabilities for two. Fit this model first, wrap it in FrozenEstimator, and "
            "calibrate that on other rows that all have labels.",
        )


def warn_of_renumbered_marker(
    classes: NDArray[Any], codes: Ints, topics: Ints, unlabeled: object
) -> None:
    """Warn if `y`, which lacks the marker, seems to hold it under another number.

    A real class gathers in topics of its own. Unlabeled rows are everywhere, and so outnumber
    the other classes in those classes' main `topics`.
    """
    sizes = np.bincount(codes)
    is_numbered = classes.dtype.kind in "iu" and np.array_equal(classes, np.arange(len(classes)))
    if not is_numbered or len(classes) < 3 or sizes.max() <= len(codes) / 2:
        return
    is_filler = codes == sizes.argmax()
    is_swamped = np.bincount(topics, np.where(is_filler, 1, -1)) > 0
    if is_swamped[topics[~is_filler]].mean() > 0.5:
        warn(
            f"y has no unlabeled={unlabeled!r}, and class {sizes.argmax()} outnumbers the others "
            "even in their own topics. VotingClassifier, StackingClassifier, BaggingClassifier "
            "and cross_val_predict renumber y from 0, which makes the marker a class. If that "
            f"happened, pass unlabeled={sizes.argmax()}, or give them the labeled rows only.",
        )


def _without_punctuation(spelling: str) -> str:
    """Drop quotes, final stops, invisible characters, and `_` or `-` between two letters."""
    text = "".join(letter for letter in spelling if unicodedata.category(letter) != "Cf")
    text = re.sub(r"(?<=[^\W\d])[-_](?=[^\W\d])", " ", text)
    return text.lstrip(_QUOTES).rstrip(_QUOTES + _STOPS) or spelling


def _spelling(value: object) -> str:
    """Return a text that is the same for all the ways of typing a value."""
    if is_missing(value):
        return ""
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    elif isinstance(value, bool | np.bool_):
        value = int(value)
    text = unicodedata.normalize("NFKC", str(value)).casefold().replace("\N{MINUS SIGN}", "-")
    text = " ".join(text.split())
    if number := _WHOLE_NUMBER.fullmatch(text):
        return number[1]
    return "" if text in _BLANKS else text
