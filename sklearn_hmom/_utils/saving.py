"""Reduce fitted records to dicts of arrays, so that saved models depend on no module path."""

import dataclasses
from collections.abc import Callable
from typing import Any, TypeVar

from scipy import sparse

Record = TypeVar("Record", bound=type)

_RECORDS: dict[str, type] = {}
_TAGS: dict[type, str] = {}


def stored(tag: str) -> Callable[[Record], Record]:
    """Register a dataclass that fitted estimators hold. Its tag and fields are the format."""

    def register(record: Record) -> Record:
        _RECORDS[tag], _TAGS[record] = record, tag
        return record

    return register


def pack(value: Any) -> Any:
    """Turn a record or CSR array into a tagged dict, and leave anything else alone."""
    if isinstance(value, sparse.csr_array):
        parts = {"data": value.data, "indices": value.indices, "indptr": value.indptr}
        return {"__record__": "csr", "shape": tuple(map(int, value.shape)), **parts}
    if type(value) in _TAGS:
        parts = {f.name: pack(getattr(value, f.name)) for f in dataclasses.fields(value)}
        return {"__record__": _TAGS[type(value)], **parts}
    return value


def unpack(value: Any) -> Any:
    """Undo `pack`."""
    if not isinstance(value, dict) or "__record__" not in value:
        return value
    parts = {name: unpack(part) for name, part in value.items()}
    kind = parts.pop("__record__")
    if kind == "csr":
        return sparse.csr_array((parts["data"], parts["indices"], parts["indptr"]), parts["shape"])
    return _RECORDS[kind](**parts)
