"""Write tables to the sheets of an Excel file, within its limits, and with every text as text."""

import datetime
import math
import os
import re
import shutil
import tempfile
import zipfile
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from io import BytesIO
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._data.frames import is_missing
from .._utils.warning import warn

# Excel's limits. It counts a text in UTF-16 units, and keeps 15 digits of a number.
MAX_ROWS, MAX_COLUMNS, MAX_UNITS, MAX_DIGITS = 2**20 - 1, 2**14, 2**15 - 1, 15
FIRST_DAY = datetime.date(1900, 3, 1)  # it has no earlier year, and takes 1900 for a leap year
_MIDNIGHT = datetime.time()
CUT = " [\u2026cut]"
LINE_POINTS, MAX_POINTS = 15, 409  # the height of a line, and Excel's limit for a row
NARROWEST, WIDEST = 9, 40  # letters in a column whose width is not given

# A text keeps its key if one kind of space becomes another, so its review still finds it.
_LINE_BREAK, _SPACE = re.compile("\r\n?|[\v\f]"), re.compile("[\0\x1c-\x1f]")
_FORBIDDEN = re.compile("[\x01-\x08\x0e-\x1b\ud800-\udfff\ufffe\uffff]")
_CHANGES = {
    "cut": f"were longer than Excel allows, and end in {CUT.strip()!r}",
    "marked": "had characters that Excel forbids, which are now '\ufffd'",
}


class Column(NamedTuple):
    cells: Sequence[Any]
    note: str = ""  # appears when the pointer rests on the header
    width: int | None = None
    number_format: str = "General"
    is_for_typing: bool = False


class Spreadsheet:
    """An XlsxWriter workbook, which stays in memory until it is whole."""

    def __init__(self) -> None:
        try:
            import xlsxwriter
        except ImportError as error:
            raise ImportError(
                'export_excel needs XlsxWriter. Run `pip install "sklearn-hmom[excel]"`.'
            ) from error
        self._file, self._formats = BytesIO(), dict[tuple[str, bool], Any]()
        self._changed = Counter[str]()
        self.book = xlsxwriter.Workbook(self._file, {"in_memory": True, "remove_timezone": True})

    def add(self, name: str, columns: Mapping[Any, Column]) -> Any:
        """Add a sheet whose first row has the headers, frozen and filtered. Return it."""
        n_rows = len(next(iter(columns.values())).cells)
        check_size(name, n_rows, len(columns))
        sheet = self.book.add_worksheet(name)
        header = {"bold": True, "bottom": 1, "num_format": "@", "valign": "top"}
        n_lines = np.ones(n_rows, dtype=np.intp)
        for place, (title, column) in enumerate(columns.items()):
            color = "#FFE699" if column.is_for_typing else "#E7ECF2"
            style = self.book.add_format(header | {"bg_color": color})
            sheet.write_string(0, place, self._text(str(title)), style)
            if column.note:
                sheet.write_comment(0, place, column.note, {"width": 340, "height": 150})
            width = column.width or _width(str(title), column.cells)
            sheet.set_column(
                place, place, width, self._format("@") if column.is_for_typing else None
            )
            self._write(sheet, place, column)
            n_lines = np.maximum(n_lines, [_n_lines(cell, width) for cell in column.cells])
        # LibreOffice does not fit rows to their wrapped texts when it opens a file.
        for row in np.flatnonzero(n_lines > 1).tolist():
            sheet.set_row(row + 1, min(LINE_POINTS * int(n_lines[row]), MAX_POINTS))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, n_rows, len(columns) - 1)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        sheet.repeat_rows(0)
        return sheet

    def save(self, path: Any) -> None:
        """Write to an open file, or replace the one at a path all at once."""
        self.book.close()
        content = _with_automatic_heights(self._file)
        for change, n_cells in self._changed.items():
            warn(
                f"{n_cells:,} of the workbook's texts {_CHANGES[change]}. To refit on reviews of "
                "those rows, take their texts from your own table."
            )
        if not isinstance(path, Path):
            path.write(content)
            return
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.write_bytes(content)
            if path.exists():
                shutil.copymode(path, draft)
            os.replace(draft, path)

    def _write(self, sheet: Any, place: int, column: Column) -> None:
        has_times = any(
            isinstance(cell, datetime.datetime)
            and not is_missing(cell)
            and cell.time() != _MIDNIGHT
            for cell in column.cells
        )
        for row, cell in enumerate(map(_storable, column.cells), 1):
            if isinstance(cell, str):
                # In the format "@", a text stays one even when somebody edits it.
                style = self._format("@", wraps=True)
                sheet.write_string(row, place, self._text(cell), style)
            elif isinstance(cell, bool):
                sheet.write_boolean(row, place, cell, self._format("General"))
            elif isinstance(cell, int | float):
                is_long = isinstance(cell, int) and abs(cell) >= 10**9  # General shows 1E+11
                style = self._format("0" if is_long else column.number_format)
                sheet.write_number(row, place, cell, style)
            elif isinstance(cell, datetime.date):
                style = self._format("yyyy-mm-dd" + " hh:mm" * has_times)
                sheet.write_datetime(row, place, cell, style)
            elif cell is not None:  # a time of day, or a duration
                shown = "hh:mm:ss" if isinstance(cell, datetime.time) else "[h]:mm:ss"
                sheet.write_datetime(row, place, cell, self._format(shown))

    def _format(self, number_format: str, *, wraps: bool = False) -> Any:
        if (key := (number_format, wraps)) not in self._formats:
            style = {"num_format": number_format, "text_wrap": wraps}
            self._formats[key] = self.book.add_format(style | {"align": "left", "valign": "top"})
        return self._formats[key]

    def _text(self, text: str) -> str:
        text, n_marked = _FORBIDDEN.subn("\ufffd", _SPACE.sub(" ", _LINE_BREAK.sub("\n", text)))
        if n_marked:
            self._changed["marked"] += 1
        if len(units := text.encode("utf-16-le")) <= 2 * MAX_UNITS:
            return text
        self._changed["cut"] += 1
        return units[: 2 * (MAX_UNITS - len(CUT))].decode("utf-16-le", errors="ignore") + CUT


def check_size(sheet: str, n_rows: int, n_columns: int = 1) -> None:
    for n, most, kind in (n_rows, MAX_ROWS, "rows"), (n_columns, MAX_COLUMNS, "columns"):
        if n > most:
            remedy = "a longer freq" if sheet == "Trends" else f"fewer {kind}, as by df.sample"
            raise ValueError(
                f"The sheet {sheet} would have {n:,} {kind}, but Excel allows {most:,}. Pass "
                f"{remedy}."
            )


def _storable(cell: Any) -> Any:
    """Return None for an empty cell, and as a text whatever Excel would round or lose."""
    if isinstance(cell, str):
        return cell or None
    if isinstance(cell, np.generic):
        cell = (cell.astype(f"{cell.dtype.char}8[us]") if cell.dtype.kind in "mM" else cell).item()
    if is_missing(cell):
        return None
    if isinstance(cell, datetime.date):
        return cell if cell.toordinal() >= FIRST_DAY.toordinal() else str(cell)
    if isinstance(cell, datetime.timedelta):
        return cell if cell.days >= 0 else str(cell)
    if isinstance(cell, bool | datetime.time):
        return cell
    if isinstance(cell, Integral):
        return cell if len(str(abs(cell))) <= MAX_DIGITS else str(cell)
    if isinstance(cell, float):
        return cell if math.isfinite(cell) else str(cell)
    if isinstance(cell, Decimal) and len(cell.as_tuple().digits) <= MAX_DIGITS:
        return _storable(float(cell))
    if isinstance(cell, list | tuple | np.ndarray):
        return "; ".join(map(str, cell)) or None
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)


def _width(title: str, cells: Sequence[Any]) -> int:
    """Fit the header with its filter button, and the longest of some cells."""

    def letters(cell: Any) -> int:
        if isinstance(cell, float | datetime.date):
            return len("2000-01-01 00:00") if isinstance(cell, datetime.date) else 0
        return _n_letters(str(cell))

    longest = max(map(letters, cells[:: len(cells) // 1000 + 1]), default=0)
    return min(max(len(title) + 4, longest + 2, NARROWEST), WIDEST)


def _n_lines(cell: Any, width: int) -> int:
    if not isinstance(cell, str):
        return 1
    return sum(1 + _n_letters(line) // width for line in cell.splitlines())


def _n_letters(text: str) -> int:
    """Count East Asian letters and emoji twice."""
    return len(text) if text.isascii() else len(text) + sum(letter >= "\u2e80" for letter in text)


def _with_automatic_heights(file: BytesIO) -> bytes:
    """XlsxWriter marks a row's height as fixed, which would stop it from following an edit."""
    changed = BytesIO()
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(changed, "w") as new:
        for entry in old.infolist():
            content = old.read(entry)
            if entry.filename.startswith("xl/worksheets/"):  # they hold no text of the user's
                content = content.replace(b' customHeight="1"', b"")
            new.writestr(entry, content)
    return changed.getvalue()
