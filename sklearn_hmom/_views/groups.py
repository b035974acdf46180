"""Read `by` and `freq`: put each document in a period or a segment."""

import re
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import compress
from typing import Any

import numpy as np

from .._data.frames import cells, import_pandas
from .._utils.typing import Ints
from .._utils.warning import warn

MISSING = -1
DAY = timedelta(days=1)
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
UNITS = {"years": "YS", "months": "MS", "weeks": "W", "days": "D", "hours": "h", "minutes": "min"}
UTC_OFFSET = r"(:\d\d(?:\.\d+)?) ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$"
# Text that is a date in some spelling, and so no segment.
_YEAR, _MONTH = r"(?<!\d)(?:19|20)\d\d", r"(?:0?[1-9]|1[0-2])"
ISO_DAY = re.compile(r"\s*\d{4}-\d\d-\d\d")
ANY_DATE = re.compile(
    rf"""{_YEAR} [-/.\u5e74\ub144]\s? {_MONTH} (?!\d)               # 2024/3/31, 2024-03
      | ^{_YEAR} [01]\d [0-3]\d (?!\d)                           # 20240331
      | (?<!\w) \d\d? \D{{1,18}} {_YEAR} (?!\d)                  # 31 March 2024, 3/31/2024
      | (?<!\w) \d\d? ([-/]) (?:\d\d?|[^\W\d]{{3,}}) \1 \d\d\b   # 3/31/24, 31-Mar-24
      | ^\d\d\.\d\d\.\d\d (?![\d.])                              # 31.03.24
      | \b (?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|ju(?:ne?|ly?)|aug(?:ust)?
            |(?:sept?|nov|dec)(?:ember)?|oct(?:ober)?) \W{{1,2}} \d     # Mar-24
    """,
    re.I | re.X,
)
AS_SEGMENTS = 'If it holds segments, pass by.astype("category") and no freq.'
SAMPLED_VALUES = 200  # that decide whether a column holds dates
FAR = 2  # dates are strays beyond a gap of so many times the span of the others
MAX_EMPTY = 60  # periods that are kept between strays and the others


@dataclass(frozen=True)
class Groups:
    """Periods in their order, or segments, and the one that each document is in."""

    values: Any  # a pandas Index
    titles: list[str]
    codes: Ints  # each document's position in `values`, or MISSING
    are_periods: bool
    dates: Any = None  # each document's own, if `by` has them
    note: str = ""  # on how to read the titles

    def caption(self, document: int) -> str:
        """Return a document's day, or else the title of its group."""
        if (code := self.codes[document]) == MISSING:
            return ""
        return self.titles[code] if self.dates is None else str(self.dates[document].date())


def read_groups(by: Any, freq: Any) -> Groups:
    """Group by period if `by` holds dates or `freq` is given, and otherwise by value."""
    pd = import_pandas("by=")
    column = _as_series(by)
    if column.isna().all():
        raise ValueError("by holds no value. Pass a date or a segment for each document.")
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    kind = pd.api.types.infer_dtype(column.cat.categories if is_categorical else column)
    has_dates = kind in ("datetime64", "datetime", "date", "period") or column.dtype.kind == "M"
    if (
        freq is None
        and not has_dates
        and not _spells(ISO_DAY if is_categorical else ANY_DATE, column)
    ):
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
    """Return `by` as a pandas Series. Through NumPy, integers with a gap would become floats."""
    pd = import_pandas("by=")
    if hasattr(by, "to_pandas"):  # polars or Arrow; in polars, that method would need pyarrow
        dtype = by.type if hasattr(by, "type") else by.dtype
        if np.asarray(by[:0] if hasattr(by, "slice") else by).dtype.kind == "M":
            zone = getattr(dtype, "time_zone", getattr(dtype, "tz", None))
            column = pd.Series(np.asarray(by))
            return column.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else column
        if type(dtype).__name__ == "Enum":
            return pd.Series(pd.Categorical(cells(by), cells(dtype.categories)))
    elif hasattr(by, "dtype"):
        return pd.Series(by)
    column = pd.Series(cells(by))
    is_exact = pd.api.types.infer_dtype(column) == "integer" and column.hasnans
    return column if is_exact else column.infer_objects()


def _spells(pattern: re.Pattern[str], column: Any) -> bool:
    """Tell whether most of the cells that are not blank match."""
    values = column.dropna()
    some = [str(value).strip() for value in values.iloc[:: len(values) // SAMPLED_VALUES + 1]]
    return 2 * sum(bool(pattern.search(text[:80])) for text in some) > sum(map(bool, some))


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
            f"by holds numbers, such as {column.dropna().iloc[0]}, but periods need dates. Convert "
            'it, as in pd.to_datetime(by, format="%Y%m%d"), (by, format="%Y") or (by, unit="s"). '
            + AS_SEGMENTS
        )
    codes, values = pd.factorize(column)
    texts = pd.Index(values, dtype=object).astype(str).str.strip()
    local = texts.str.replace(UTC_OFFSET, r"\1", regex=True)
    dates = pd.to_datetime(local, format="ISO8601", errors="coerce")
    if len(refused := texts[dates.isna() & (texts != "")]):
        raise ValueError(
            f"by holds {refused[0]!r:.60}, which is not an ISO date such as 2024-03-31. Convert it "
            'with its format, as in pd.to_datetime(by, format="%d/%m/%Y"). ' + AS_SEGMENTS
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
    groups = Groups(values, list(map(str, values)), codes, are_periods=True)
    return _without_long_gaps(groups)


def _periods(dates: Any, freq: Any) -> Groups:
    """Divide the dates as `resample` does. Sorting only their values is the faster way."""
    pd = import_pandas("by=")
    clock = dates.tz_localize(None)
    ordered = _sorted(clock)
    offset = _offset(_suitable_frequency(ordered[_bulk(ordered.asi8)]) if freq is None else freq)
    start = pd.Timestamp("2000-01-01") + offset
    days = (ordered[-1].toordinal() - ordered[0].toordinal()) or (ordered[-1] - ordered[0]) / DAY
    _check_span(ordered[0], ordered[-1], days / ((start + offset - start) / DAY))

    # A zone's midnight may be missing or come twice, which `resample` cannot bear. So days are
    # counted on the clock, and shorter periods in UTC.
    options = {}
    is_short = isinstance(offset, pd.offsets.Tick) and not isinstance(offset, pd.offsets.Day)
    if in_utc := is_short and dates.tz is not None:
        options["origin"] = _in_zone(ordered[:1].normalize(), dates.tz).tz_convert(None)[0]
        ordered = _sorted(clock := dates.tz_convert(None))
    sizes = pd.Series(0, ordered).resample(offset, **options).size()
    filled = np.flatnonzero(sizes)
    last_ticks = ordered.asi8[sizes.to_numpy().cumsum()[filled] - 1]
    codes = np.where(dates.isna(), MISSING, filled[last_ticks.searchsorted(clock.asi8)])
    if in_utc:
        labels = sizes.index.tz_localize("UTC").tz_convert(dates.tz)
        titles = _titles(labels.tz_localize(None), offset)
    else:
        labels, titles = _in_zone(sizes.index, dates.tz), _titles(sizes.index, offset)
    note = "Weeks are named by their last day." * isinstance(offset, pd.offsets.Week)
    return _without_long_gaps(Groups(labels, titles, codes, True, dates, note))


def _sorted(dates: Any) -> Any:
    return import_pandas("by=").DatetimeIndex(np.sort(dates.dropna().asi8).view(dates.dtype))


def _in_zone(clock: Any, zone: Any) -> Any:
    is_first = np.ones(len(clock), dtype=bool)
    return clock.tz_localize(zone, ambiguous=is_first, nonexistent="shift_forward")


def _bulk(ticks: Ints) -> slice:
    """Leave out of sorted dates the strays, such as the 1970 that stands for a missing one.

    From the middle half outward, the bulk ends at the first gap over FAR times its span so far.
    """
    values, starts, counts = np.unique(ticks, return_index=True, return_counts=True)
    passed = np.sqrt(counts).cumsum()  # so that neither a busy day nor a lone date decides
    low, high = passed.searchsorted([0.25 * passed[-1], 0.75 * passed[-1]])
    if low == high:
        return slice(None)
    values = values.astype(float)
    gaps = np.diff(values, prepend=-np.inf, append=np.inf)  # before each value, and after the last
    high += (gaps[high + 1 :] > FAR * (values[high:] - values[low])).argmax()
    low -= (gaps[low::-1] > FAR * (values[high] - values[low::-1])).argmax()
    return slice(starts[low], starts[high] + counts[high])


def _without_long_gaps(groups: Groups) -> Groups:
    """Drop the empty periods that lead to strays, if there are many."""
    codes = np.sort(groups.codes[groups.codes != MISSING])
    bulk, is_kept = codes[_bulk(codes)], np.bincount(codes, minlength=len(groups.titles)) > 0
    is_kept[bulk[0] : bulk[-1]] = True
    if np.count_nonzero(~is_kept) <= MAX_EMPTY:
        return groups
    positions = np.append(is_kept.cumsum() - 1, [MISSING])
    titles = list(compress(groups.titles, is_kept))
    return replace(
        groups, values=groups.values[is_kept], titles=titles, codes=positions[groups.codes]
    )


def _suitable_frequency(ordered: Any) -> str:
    """Choose at most about 60 periods, but none shorter than the dates themselves resolve."""
    gaps = np.diff(ordered.to_numpy()) / np.timedelta64(1, "D")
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
    if type(freq) is pd.DateOffset:  # `resample` takes none, so name the calendar's own periods
        units = [(n * freq.n, UNITS.get(unit)) for unit, n in freq.kwds.items()]
        freq = f"{units[0][0]}{units[0][1]}" if len(units) == 1 else "mixed"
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
    unit = offset.freqstr.lstrip("0123456789").partition("-")[0]
    if offset.freqstr in ("QS-JAN", "QE-DEC"):
        return [f"{label.year} Q{label.quarter}" for label in labels]
    if offset.freqstr.endswith(("YS-JAN", "YE-DEC")):
        return list(labels.strftime("%Y"))
    if unit in ("MS", "ME", "QS", "QE", "YS", "YE"):
        return list(labels.strftime("%Y-%m"))
    return list(labels.astype(str))
