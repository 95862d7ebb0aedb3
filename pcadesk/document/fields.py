"""Tools for the fields of the workspace's values.

A field is a number, text, bytes, a path, a frozen dataclass, or a tuple of these, and may be None.
So values compare with `==`, and undo's snapshots share whatever did not change.

The workspace file is written from the annotations. `Annotated[type, check]` gives a field a check
that a file must pass, and a method `is_valid` checks several fields together.
"""

from collections.abc import Callable, Container, Iterator
from dataclasses import is_dataclass, replace
from typing import Annotated, Any, TypeVar

Value = TypeVar("Value")

Index = Annotated[int, lambda number: 0 <= number < 2**31]
Count = Annotated[int, lambda number: 0 < number < 2**31]
Positive = Annotated[float, lambda number: 1e-100 <= number <= 1e100]
"""Far enough from the ends of float64 that areas and squares stay finite."""


def one_of(choices: Container[Any]) -> Callable[[Any], bool]:
    return lambda value: value in choices


def values_in(value: object, kind: type[Value], unless_in: object = None) -> Iterator[Value]:
    """Yield everything of this kind inside `value`, but for what it shares with `unless_in`."""
    if isinstance(value, kind):
        yield value
        return
    parts, others = _parts(value), _parts(unless_in)
    shared = set(map(id, others))
    for index, part in enumerate(parts):
        if id(part) not in shared:
            yield from values_in(part, kind, others[index] if index < len(others) else None)


def map_values(value: Any, kind: type[Value], change: Callable[[Value], Value]) -> Any:
    """Return `value` with everything of this kind inside it changed."""
    if isinstance(value, kind):
        return change(value)
    parts = [map_values(part, kind, change) for part in _parts(value)]
    if isinstance(value, tuple):
        return tuple(parts)
    return (
        replace(value, **dict(zip(value.__dataclass_fields__, parts, strict=True)))
        if parts
        else value
    )


def _parts(value: object) -> tuple[Any, ...]:
    if is_dataclass(value):
        return tuple(getattr(value, name) for name in value.__dataclass_fields__)
    return value if isinstance(value, tuple) else ()
