"""Reduce fitted records to dicts of arrays, so that saved models depend on no module path."""

import dataclasses
from collections.abc import Callable
from typing import Any, TypeVar

from scipy import sparse

Record = TypeVar("Record", bound=type)
Packed = dict[str, Any]  # a record's fields and its tag, or an estimator's attributes
Migration = Callable[[Packed], Packed]

TAG = "__record__"
_RECORDS: dict[str, type] = {}
_TAGS: dict[type, str] = {}
_MIGRATIONS: dict[tuple[str, int], Migration] = {}


def stored(tag: str) -> Callable[[Record], Record]:
    """Register a dataclass that fitted estimators hold. Its tag and fields are the format.

    If it has a method `check`, that is called on loading, to `require` that the fields agree.
    """

    def register(record: Record) -> Record:
        _RECORDS[tag], _TAGS[record] = record, tag
        return record

    return register


def migrates(tag: str, version: int) -> Callable[[Migration], Migration]:
    """Register the function that converts a packed record from format `version` to the next."""

    def register(migration: Migration) -> Migration:
        _MIGRATIONS[tag, version] = migration
        return migration

    return register


def migrated(value: Any, version: int) -> Any:
    """Convert every record in a packed value from format `version` to the next, innermost first."""
    if type(value) is tuple:
        return tuple(migrated(part, version) for part in value)
    if not isinstance(value, dict) or not isinstance(value.get(TAG), str):
        return value
    record = {name: migrated(part, version) for name, part in value.items()}
    return _MIGRATIONS.get((record[TAG], version), dict)(record)


def require(condition: Any, fault: str) -> None:
    """Refuse a loaded record unless the condition holds."""
    if not condition:
        raise ValueError(fault)


def pack(value: Any) -> Any:
    """Turn a record or CSR array, or a tuple of them, into tagged dicts. Leave the rest alone."""
    if isinstance(value, sparse.csr_array):
        parts = {"data": value.data, "indices": value.indices, "indptr": value.indptr}
        return {TAG: "csr", "shape": tuple(map(int, value.shape)), **parts}
    if type(value) in _TAGS:
        parts = {f.name: pack(getattr(value, f.name)) for f in dataclasses.fields(value)}
        return {TAG: _TAGS[type(value)], **parts}
    return tuple(map(pack, value)) if type(value) is tuple else value


def unpack(value: Any) -> Any:
    """Undo `pack`, and check what comes out."""
    if type(value) is tuple:
        return tuple(map(unpack, value))
    if not isinstance(value, dict) or not isinstance(value.get(TAG), str):
        return value
    parts = {name: unpack(part) for name, part in value.items()}
    tag = parts.pop(TAG)
    if tag == "csr":
        arrays = parts["data"], parts["indices"], parts["indptr"]
        matrix = sparse.csr_array(arrays, parts["shape"])
        matrix.check_format()
        return matrix
    require(tag in _RECORDS, f"it holds an unknown record, {tag!r}")
    record = _RECORDS[tag](**parts)
    if hasattr(record, "check"):
        record.check()
    return record
