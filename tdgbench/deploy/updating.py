"""`update`: a model brought up to date from new rows alone. It is fitted again, on those and the rows that it kept."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from tdgbench.catalog.registry import Plugins, Registry, listed
from tdgbench.core.data import Domain
from tdgbench.deploy.models import Model, metric_of, opened
from tdgbench.deploy.outputs import require_other_file
from tdgbench.deploy.trainer import Training, train
from tdgbench.deploy.training import announce
from tdgbench.errors import TdgError
from tdgbench.options import option
from tdgbench.reading.files import Source
from tdgbench.reading.raw_table import Conventions, RawTable
from tdgbench.tables.checks import doubts_about_rows
from tdgbench.tables.contents import Encoders
from tdgbench.tables.kept_rows import replaced_by
from tdgbench.tables.labelled_rows import labelled_rows
from tdgbench.tables.late_labels import final_rows, require_valid_delay
from tdgbench.tables.schema import Schema
from tdgbench.wording import counted, some


def update(
    model: Model | str | Path,
    table: Source,
    *,
    out: str | Path | None = None,
    label_delay: int | None = None,
    na_values: Any = None,
    decimal: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    encoder: Encoders | None = None,
    plugins: Plugins = (),
    device: str = "cpu",
) -> Model:
    """A new model, with the same method and settings, that has also learnt from `table`. It is saved to `out` if given.

    Rows of a series and a period that the model has already take the place of its own. `out` may be the model's file,
    which is replaced only once the new one is whole.

    Args:
        label_delay: How many of this table's last periods have no final labels. By default as for `fit`.

    Example:
        >>> month = np.repeat(pd.date_range("2024-01", periods=8, freq="MS"), 30)
        >>> table = pd.DataFrame({"month": month, "price": np.arange(240) % 7, "units": np.arange(240) % 7 * 2.5})
        >>> model = tdgbench.fit(table[:210], time="month", target="units", method="linear", out="model.tdg")
        >>> tdgbench.update("model.tdg", table[210:], out="newer.tdg").method
        'linear'
    """
    plugins, conventions = listed(plugins), Conventions.given(na_values, decimal, date_order, encoding)
    require_valid_delay(label_delay)
    if out is not None:
        require_other_file(Path(out), [table, *plugins])
    model = opened(model, encoder, plugins, device)
    updated, read = with_new_rows(model, table, conventions, label_delay, Registry(plugins))
    read.announce()
    announce(updated)
    if out is not None:
        updated.save(out)
    return updated


def with_new_rows(
    model: Model, table: Source, conventions: Conventions, label_delay: int | None, registry: Registry
) -> tuple[Model, RawTable]:
    """The new model, and the table with what there is to say of it."""
    if (kept := model._kept) is None:
        raise TdgError(
            f"the model holds no rows: it was fitted with {option('keep_rows', False)} or by an earlier tdgbench; "
            "fit it again on the whole table"
        )
    method = model._fits[0].method
    new = labelled_rows(table, model._schema, model.classes, conventions, method.device)
    schema, raw, old = new.schema, new.table, kept.rows(model._schema)
    delay = schema.label_delay if label_delay is None else label_delay
    rows = new.rows.subset(final_rows(raw, schema.periods.numbers(new.rows.row_times), schema.periods, delay))
    gone = replaced_by(old, rows, schema)
    raw.warnings[:] = [text for text in raw.warnings if "categories that the model has not seen" not in text]
    _describe(raw, schema, rows, old.subset(gone), model._schema)

    whole = Domain.joined([old.subset(~gone), rows])
    present = np.unique(whole.y).tolist() if new.classes else []
    y = np.searchsorted(present, whole.y) if present else whole.y
    if len(present) == 1:
        raise TdgError(f"with the rows of {raw.name}, the target {schema.target!r} would have one class")
    numbers = schema.periods.numbers(whole.row_times)
    schema = dataclasses.replace(
        schema,
        trained_on=(int(numbers.min()), int(numbers.max())),
        label_type=schema.label_type if new.classes == model.classes else {},
        positive=present.index(schema.positive) if schema.positive in present else None,
    )
    dataset = kept.dataset(dataclasses.replace(whole, y=y), schema, [new.classes[index] for index in present])
    raw.warnings.extend(doubts_about_rows(dataset, rows))
    training = Training(
        model._entry,
        dataclasses.asdict(method.config),
        method.seed,
        method.device,
        metric_of(model, registry) if model._metric or model._fits[0].task.scored_by else None,
        model._horizon,
        tests=bool(model._record.scores),
        keeps_rows=True,
    )
    return train(dataset, schema, training), raw


def _describe(table: RawTable, schema: Schema, new: Domain, gone: Domain, before: Schema) -> None:
    def labels(numbers: np.ndarray) -> str:
        return some(map(schema.periods.label, np.unique(numbers).tolist()))

    numbers = schema.periods.numbers(new.row_times)
    table.notes.append(f"{table.name}: learning from {counted(len(new.y), 'row')} of {labels(numbers)}")
    if len(gone.y):
        periods = labels(schema.periods.numbers(gone.row_times))
        table.notes.append(f"they replace {counted(len(gone.y), 'row')} that the model had for {periods}")
    for column, former in zip(schema.columns, before.columns, strict=True):
        if added := column.levels[len(former.levels) :]:
            table.notes.append(f"column {column.name!r} has new categories: {some(map(repr, added))}")
    later = numbers[numbers > before.trained_on[1]]
    if len(later) and (ahead := before.periods_ahead(int(later.min()))) > 1:
        table.warnings.append(
            f"the model's rows end in {labels(np.array(before.trained_on[1:]))}, and the new ones go on in "
            f"{labels(later[:1])}; it has none for the {counted(ahead - 1, 'period')} between"
        )
