"""Frozen values to JSON and back, led by their type annotations (see `document.fields`).

Bytes stay out of the JSON. They become members of the archive, named by their place in the value,
such as "measuring/ellipses/0/coordinates".
"""

import math
from collections.abc import Callable
from dataclasses import MISSING, Field, fields, is_dataclass
from functools import cache, partial
from pathlib import Path, PurePosixPath
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from pcadesk.files.resources import SAMPLES

SAMPLES_PREFIX, HOME_PREFIX = "$SAMPLES", "~"

_field_types = cache(partial(get_type_hints, include_extras=True))


class Invalid(Exception):
    """The manifest has no fitting value at the place that is the argument."""


def to_json(value: Any, members: dict[str, bytes], place: str = "") -> Any:
    """Return the value as JSON's types, and add its bytes to `members`."""
    if is_dataclass(value):
        parts = {_key(field): getattr(value, field.name) for field in fields(value)}
        return {key: to_json(part, members, _below(place, key)) for key, part in parts.items()}
    if isinstance(value, tuple):
        return [to_json(part, members, _below(place, i)) for i, part in enumerate(value)]
    if isinstance(value, bytes):
        members[place] = value
        return place
    return _path_to_text(value) if isinstance(value, Path) else value


def from_json(kind: Any, data: Any, member: Callable[[str], bytes], place: str = "") -> Any:
    """Return `data` as a value of the type `kind`, or raise `Invalid`.

    A field that the data lacks gets its default, so a file from before the field existed opens.
    """
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):  # Always "something | None".
        return None if data is None else from_json(inner[0], data, member, place)
    if origin is Annotated:
        value = from_json(inner[0], data, member, place)
        if all(check(value) for check in inner[1:]):
            return value
    if is_dataclass(kind) and isinstance(kind, type) and isinstance(data, dict):
        parts = {}
        for field in fields(kind):
            key, part = _key(field), _field_types(kind)[field.name]
            if key in data:
                parts[field.name] = from_json(part, data[key], member, _below(place, key))
            elif field.default is MISSING and field.default_factory is MISSING:
                raise Invalid(_below(place, key))
        value = kind(**parts)
        if not hasattr(value, "is_valid") or value.is_valid():
            return value
    if origin is tuple and isinstance(data, list):
        kinds = inner[:1] * len(data) if ... in inner else inner
        if len(kinds) == len(data):
            places = (_below(place, i) for i in range(len(data)))
            return tuple(map(from_json, kinds, data, [member] * len(data), places))
    if kind is bytes and isinstance(data, str):
        return member(data)
    if kind is Path and isinstance(data, str) and "\0" not in data:
        return _path_from_text(data)
    if kind is float and type(data) in (int, float) and abs(data) < math.inf:
        return float(data)
    if kind in (bool, int, str) and type(data) is kind:
        return data
    raise Invalid(place)


def _prefixes() -> dict[str, Path]:
    """Return the folders that a file must not name, by what it says in their place."""
    return {SAMPLES_PREFIX: SAMPLES, HOME_PREFIX: Path.home()}


def _path_to_text(path: Path) -> str:
    for prefix, folder in _prefixes().items():
        for spelling in (folder, folder.resolve()):
            if path.is_relative_to(spelling):
                return PurePosixPath(prefix, *path.relative_to(spelling).parts).as_posix()
    return path.as_posix()


def _path_from_text(text: str) -> Path:
    first, _, rest = text.partition("/")
    folder = _prefixes().get(first)
    return folder / rest if folder else Path(text)


def _key(field: Field[Any]) -> str:
    """Return a field's name in the file. `metadata={"key": …}` keeps it through a renaming."""
    return field.metadata.get("key", field.name)


def _below(place: str, name: object) -> str:
    return f"{place}/{name}" if place else str(name)
