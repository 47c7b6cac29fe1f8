"""A column's name, kind and role."""

import functools
from dataclasses import dataclass, field
from typing import Literal, get_args

from tdgbench.errors import unknown

# A category's cells are indices into its levels. A date's are days from the row's own time, which stay in range as
# time goes on.
ColumnKind = Literal["number", "category", "date", "text"]
# An entity's columns are categories that together name a series. "calendar" and "history" are made at an origin.
Role = Literal["input", "entity", "time", "target", "calendar", "history"]


@dataclass(frozen=True)
class Column:
    name: str
    kind: ColumnKind = "number"
    role: Role = "input"
    levels: tuple[str, ...] = field(default=(), repr=False)  # the categories' names, if they have any
    unit: str = ""

    def __post_init__(self) -> None:
        for what, value, valid in (("kind", self.kind, get_args(ColumnKind)), ("role", self.role, get_args(Role))):
            if value not in valid:
                raise unknown(f"{what} of the column {self.name!r}", value, valid)

    @property
    def is_in_x(self) -> bool:
        return self.kind != "text" and self.role not in ("time", "target")


@functools.lru_cache(maxsize=16)
def numbered_columns(count: int, categorical: tuple[int, ...]) -> tuple[Column, ...]:
    """For a bare array: x0, x1 and so on."""
    return tuple(Column(f"x{index}", "category" if index in categorical else "number") for index in range(count))
