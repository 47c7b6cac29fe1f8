"""A column's name, kind and role."""

import functools
import math
from dataclasses import dataclass, field
from typing import Literal, get_args

from tdgbench.errors import TdgError, unknown

# A category's cells are indices into its levels. A date's are days from the row's own time, which stay in range as
# time goes on. Text and images are not in x, but in each domain's `texts`.
ColumnKind = Literal["number", "category", "date", "text", "image"]
# An "input" is known ahead. A "past" column is known only once its period is over, so methods get it as of the origin.
# An entity's columns are categories that together name a series. The last four are made at an origin: a "score" is what
# a linear model makes of a row's text and images, and an "embedding" is one number of an encoder's vector.
Role = Literal["input", "past", "entity", "time", "target", "calendar", "history", "score", "embedding"]


@dataclass(frozen=True)
class Encoder:
    """A pretrained model that turns a text or an image into a vector."""

    name: str  #: on Hugging Face, or a folder
    revision: str = ""  #: on Hugging Face: a commit, tag or branch
    side: int = 0  #: in pixels, to which images are scaled; by default the model's own
    checksum: str = ""  #: of its files, once they have been read; any others are then refused
    crop: bool = False  #: whether images are cut to their centre, as the model's makers do; by default all is seen

    def __str__(self) -> str:
        return f"{self.name}@{self.revision}" if self.revision else self.name


@dataclass(frozen=True)
class Column:
    """A named column of a data set: what kind of values it holds, and the part that it plays."""

    name: str
    kind: ColumnKind = "number"
    role: Role = "input"
    levels: tuple[str, ...] = field(default=(), repr=False)  #: the categories' names, if they have any
    unit: str = ""
    encoder: Encoder | None = None  #: of text or images; with none, text has its words alone, and an image its pixels
    #: Of images with more than 8 bits: the values that are black and white. By default the images themselves show them.
    pixel_range: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        for what, value, valid in (("kind", self.kind, get_args(ColumnKind)), ("role", self.role, get_args(Role))):
            if value not in valid:
                raise unknown(f"{what} of the column {self.name!r}", value, valid)
        if self.encoder is not None and not (self.is_content and isinstance(self.encoder, Encoder)):
            raise TdgError(f"column {self.name!r}: an encoder is a tdgbench.Encoder, for the kind 'text' or 'image'")
        if self.role == "past" and self.is_content:
            raise TdgError(
                f"column {self.name!r} holds {self.kind}s, but only numbers, categories and dates can be past-only; "
                "leave it out"
            )

    def level_name(self, code: float) -> str:
        """Return the name of the category with this code, or the code itself if the categories have no names."""
        if math.isnan(code):
            return "(missing)"
        return self.levels[int(code)] if self.levels else f"{code:.15g}"

    @property
    def is_content(self) -> bool:
        return self.kind in ("text", "image")

    @property
    def has_vectors(self) -> bool:
        return self.kind == "image" or self.encoder is not None

    @property
    def is_in_x(self) -> bool:
        return not self.is_content and self.role not in ("time", "target")


@functools.lru_cache(maxsize=16)
def numbered_columns(count: int, categorical: tuple[int, ...]) -> tuple[Column, ...]:
    """For a bare array: x0, x1 and so on."""
    return tuple(Column(f"x{index}", "category" if index in categorical else "number") for index in range(count))
