"""Read `by` and `freq`: put each document in a period or a segment."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._data.frames import import_pandas
from .._utils.typing import Ints
from .._utils.warning import warn

MISSING = -1
MAX_PERIODS = 100_000  # more are a mistake in freq or in a date, and would exhaust the memory
# A frequency, the longest span in days that it is chosen for, and the days in its shortest period.
FREQUENCIES = [
    ("h", 2, 0),
    ("D", 31, 1),
    ("W", 90, 7),
    ("MS", 5 * 366, 28),
    ("QS", 15 * 366, 89),
    ("YS", np.inf, 365),
]
PERIOD_ALIASES = {"M": "MS", "Q": "QS", "Y": "YS"}  # pandas takes these only for periods
UTC_OFFSET = r"(:\d\d(?:\.\d+)?) ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$"


@dataclass(frozen=True)
class Groups:
    """Consecutive periods, or segments, and the one that each document is in."""

    values: Any  # a pandas Index
    titles: list[str]
    codes: Ints  # each document's position in `values`, or MISSING
    are_periods: bool


def read_groups(by: Any, freq: Any) -> Groups:
    """Group by period if `by` holds dates or `freq` is given, and otherwise by value."""
    pd = import_pandas("by=")
    column = _as_series(by)
    if column.isna().all():
        raise ValueError("by holds no value. Pass a date or a segment for each document.")
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    kind = pd.api.types.infer_dtype(column.cat.categories if is_categorical else column)
    if freq is None and kind not in ("datetime64", "datetime", "date", "period"):
        groups = _segments(column)
    else:
        column = pd.Series(column.to_numpy()) if is_categorical else column
        if kind != "period":
            groups = _periods(_dates(column), freq)
        elif freq is None:
            groups = _own_periods(pd.PeriodIndex(column))
        else:
            groups = _periods(pd.PeriodIndex(column).to_timestamp(), freq)
    if n_missing := np.count_nonzero(groups.codes == MISSING):
        warn(
            f"{n_missing:,} of {len(column):,} documents have no "
            f"{'date' if groups.are_periods else 'segment'} in by, and are left out of the trends.",
        )
    return groups


def _as_series(by: Any) -> Any:
    """Return `by` as a pandas Series."""
    pd = import_pandas("by=")
    if hasattr(by, "to_pandas"):  # that method of polars would need pyarrow
        zone = getattr(getattr(by, "dtype", None), "time_zone", None)
        column = pd.Series(np.asarray(by))
        return column.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else column
    return pd.Series(by)


def _segments(column: Any) -> Groups:
    """Sort the values, or keep the order of a categorical. Blank text is missing."""
    pd = import_pandas("by=")
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.cat.codes.to_numpy(), column.cat.categories
    else:
        codes, values = pd.factorize(column, sort=True)
    is_kept = np.array([bool(str(value).strip()) for value in values])
    if not is_kept.any():
        raise ValueError("by holds only blanks. Pass a date or a segment for each document.")
    positions = np.append(np.where(is_kept, is_kept.cumsum() - 1, MISSING), MISSING)
    # A column of whole numbers with a gap is read from a file as floats.
    titles = [
        f"{value:.12g}" if isinstance(value, float) else str(value) for value in values[is_kept]
    ]
    return Groups(values[is_kept], titles, positions[codes], are_periods=False)


def _dates(column: Any) -> Any:
    """Return a DatetimeIndex. Text and date objects count by their own clock, as written."""
    pd = import_pandas("by=")
    if column.dtype.kind == "M":
        return pd.DatetimeIndex(column)
    if column.dtype.kind in "biufm":
        raise ValueError(
            f"freq needs dates, but by holds {column.dtype}. Leave freq out to take each value as "
            'a segment, or convert by, as in pd.to_datetime(by, format="%Y") or (by, unit="s").'
        )
    codes, values = pd.factorize(column)
    texts = pd.Index(values, dtype=object).astype(str).str.strip()
    local = texts.str.replace(UTC_OFFSET, r"\1", regex=True)
    dates = pd.to_datetime(local, format="ISO8601", errors="coerce")
    if len(refused := texts[dates.isna() & (texts != "")]):
        raise ValueError(
            f"by holds {refused[0]!r:.60}, which is not an ISO date such as 2024-03-31. Convert it "
            'with its format, as in pd.to_datetime(by, format="%d/%m/%Y"), or leave freq out if '
            "by holds segments."
        )
    if dates.isna().all():
        raise ValueError("by holds only blanks. Pass a date for each document.")
    return dates.take(codes, fill_value=pd.NaT)


def _own_periods(periods: Any) -> Groups:
    pd = import_pandas("by=")
    first, last = periods.min(), periods.max()
    _check_span(first, last, (last.ordinal - first.ordinal) / periods.freq.n)
    values = pd.period_range(first, last, freq=periods.freq)
    codes = np.where(periods.isna(), MISSING, values.asi8.searchsorted(periods.asi8, "right") - 1)
    return Groups(values, list(map(str, values)), codes, are_periods=True)


def _periods(dates: Any, freq: Any) -> Groups:
    """Divide the dates as `resample` does. Sorting only their values is the faster way."""
    pd = import_pandas("by=")
    ticks = np.sort(dates.dropna().asi8)
    ordered = pd.DatetimeIndex(ticks.view(f"M8[{dates.unit}]"))
    if dates.tz is not None:
        ordered = ordered.tz_localize("UTC").tz_convert(dates.tz)
    offset = _offset(_suitable_frequency(ordered) if freq is None else freq)
    start = pd.Timestamp("2000-01-01") + offset
    _check_span(ordered[0], ordered[-1], (ordered[-1] - ordered[0]) / (start + offset - start))

    sizes = pd.Series(0, ordered).resample(offset).size()
    filled = np.flatnonzero(sizes)
    last_ticks = ticks[sizes.to_numpy().cumsum()[filled] - 1]
    codes = np.where(dates.isna(), MISSING, filled[last_ticks.searchsorted(dates.asi8)])
    return Groups(sizes.index, _titles(sizes.index, offset), codes, are_periods=True)


def _suitable_frequency(ordered: Any) -> str:
    """Choose at most about 60 periods, but none shorter than the dates themselves resolve."""
    clock = ordered.tz_localize(None).to_numpy()
    gaps = np.diff(clock) / np.timedelta64(1, "D")
    if not (gaps > 0).any():
        return "D"
    by_span = next(place for place, row in enumerate(FREQUENCIES) if gaps.sum() <= row[1])
    least_gap = gaps[gaps > 0].min()
    by_gap = max(place for place, row in enumerate(FREQUENCIES) if least_gap >= row[2])
    return FREQUENCIES[max(by_span, by_gap)][0]


def _offset(freq: Any) -> Any:
    pd = import_pandas("by=")
    message = (
        f'freq={freq!r} is not valid. Pass a pandas frequency, such as "D" for days, "W" for '
        'weeks, "MS" for months, "QS" for quarters or "YS" for years.'
    )
    try:
        offset = pd.tseries.frequencies.to_offset(PERIOD_ALIASES.get(freq, freq))
    except (TypeError, ValueError) as error:
        raise ValueError(message) from error
    if offset.n < 1:
        raise ValueError(message)
    return offset


def _check_span(first: Any, last: Any, n_periods: float) -> None:
    if n_periods > MAX_PERIODS:
        raise ValueError(
            f"by runs from {first} to {last}, which makes about {n_periods:,.0f} periods. Check "
            'those two dates, or pass a longer freq, such as "MS" for months.'
        )


def _titles(labels: Any, offset: Any) -> list[str]:
    """Write each period's label only as precisely as its length needs."""
    unit = offset.rule_code.partition("-")[0]
    if offset.freqstr in ("QS-JAN", "QE-DEC"):
        return [f"{label.year} Q{label.quarter}" for label in labels]
    if offset.rule_code in ("YS-JAN", "YE-DEC"):
        return list(labels.strftime("%Y"))
    if unit in ("MS", "ME", "QS", "QE", "YS", "YE"):
        return list(labels.strftime("%Y-%m"))
    return list(labels.tz_localize(None).astype(str))
