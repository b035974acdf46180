"""Decide whether a workbook may be written to a path: not over work that exists nowhere else."""

import json
import os
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from .._coding.codebook import COLUMNS, exported
from .._coding.reading import text_keys
from .._data.block import UNPLACED
from .._data.frames import cells, import_pandas
from .source import Source

CHECKSUM = "codebook checksum"  # a property of the file, which tells whether that sheet was edited


def checked_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() != ".xlsx":
        raise ValueError(f'path={path!r:.100} is not valid. Pass one such as "review.xlsx".')
    if not (resolved := Path(path).expanduser().resolve()).parent.is_dir():
        raise FileNotFoundError(f"There is no folder {resolved.parent}. Create it first.")
    return resolved


def check_replaceable(path: Path, source: Source) -> None:
    """Raise if the file is a workbook with anything that the model has not taken over."""
    if not zipfile.is_zipfile(path):
        return
    with import_pandas("export_excel").ExcelFile(path, engine="openpyxl") as file:
        if not {"Codebook", "Documents"} <= set(file.sheet_names):
            work = "is a workbook of other data"
        elif n_reviews := _n_unlearned(_sheet(file, "Documents"), source):
            work = f"has reviews that this model has not learned, in {n_reviews:,} of its rows"
        elif _has_unapplied_edits(file, source):
            work = "has a Codebook whose changes this model has not taken over"
        else:
            return
    raise FileExistsError(f"{path} {work}. Pass another path, or delete that file.")


def _sheet(file: Any, name: str) -> Any:
    return import_pandas("export_excel").read_excel(file, name, dtype=object, na_filter=False)


def _n_unlearned(rows: Any, source: Source) -> int:
    """Count the reviewed rows in which no cell is a text that the model has been told about."""
    if "review" not in rows:
        return 0
    rows = rows.loc[[any(map(str.isalnum, str(cell))) for cell in rows["review"]]]
    keys = (text_keys(cells(column)) for _, column in rows.items())
    is_known = [source.model.taxonomy.reviewed(each) != UNPLACED for each in keys]
    return int(np.sum(~np.any(is_known, axis=0)))


def _has_unapplied_edits(file: Any, source: Source) -> bool:
    """A tree that has taken them over knows every name, and is no longer as it was exported."""
    table = _sheet(file, "Codebook").reindex(columns=COLUMNS, fill_value="")
    written = {each.name: each.value for each in file.book.custom_doc_props}.get(CHECKSUM)
    if source.coder is None or (found := checksum(table.to_numpy())) == written:
        return False
    present, names = checksum(exported(source.coder)), filter(None, map(str, table["name"]))
    is_unknown = None in map(source.model.taxonomy.find, names)
    return present != found and (present == written or is_unknown)


def checksum(rows: Iterable[Iterable[Any]]) -> str:
    """Return a text that changes with any cell of a codebook, but not with the rows' order."""
    filled = filter(None, ([str(cell) for cell in row if cell != ""] for row in rows))
    return f"{zlib.crc32(json.dumps(sorted(filled)).encode()):08x}"
