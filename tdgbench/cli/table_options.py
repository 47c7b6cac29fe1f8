"""The options that the commands for users' tables share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def described(flag: str, metavar: str, meaning: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=meaning)


File = Annotated[Path, typer.Argument(metavar="FILE", help="CSV, TSV, JSON Lines, Parquet or xlsx; it may be packed.")]
Target = Annotated[str, described("--target", "COL", "The column to predict.")]
Time = Annotated[str | None, described("--time", "COL[,COL]", "The columns that hold the time; by default, row order.")]
Every = Annotated[str | None, described("--every", "PERIOD", "day, week, month, quarter or year.")]
Domains = Annotated[int | None, described("--domains", "N", "In place of --every: N periods of about equal size.")]
Drop = Annotated[list[str] | None, described("--drop", "COL,COL", "Columns that are not inputs.")]
Entity = Annotated[list[str] | None, described("--entity", "COL,COL", "The columns that name a series, or none.")]
Categorical = Annotated[list[str] | None, described("--categorical", "COL,COL", "Columns to read as categories.")]
Numeric = Annotated[list[str] | None, described("--numeric", "COL,COL", "Columns to read as quantities.")]
Text = Annotated[list[str] | None, described("--text", "COL,COL", "Columns to read as free text, or none.")]
Image = Annotated[list[str] | None, described("--image", "COL,COL", "Columns that hold paths of images.")]
Encoder = Annotated[
    list[str] | None,
    described("--encoder", "NAME", "A pretrained text or image model, on Hugging Face or in a folder."),
]
Task = Annotated[str | None, described("--task", "TASK", "classification or regression; by default from the target.")]
Positive = Annotated[
    str | None, described("--positive", "CLASS", "The class of interest; of two, by default the rarer.")
]
LabelDelay = Annotated[int | None, described("--label-delay", "N", "The periods that a label takes to be final.")]
SavedModel = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `tdgbench fit`.")]
MovedEncoder = Annotated[
    list[str] | None, described("--encoder", "FOLDER", "Where the model's own encoder is, if it has moved.")
]
NaValues = Annotated[list[str] | None, described("--na-values", "A,B", "Values that mean missing, such as -200.")]
Decimal = Annotated[str | None, described("--decimal", "MARK", "The decimal mark, . or , if 1,234 is ambiguous.")]
Encoding = Annotated[str | None, described("--encoding", "NAME", "Of a text file that is not UTF-8, such as cp1251.")]
DateOrder = Annotated[str | None, described("--date-order", "ORDER", "dmy, mdy or ymd, if 01/02/2020 is ambiguous.")]


def joined(repeated: list[str] | None) -> str | None:
    return ",".join(repeated) if repeated else None
