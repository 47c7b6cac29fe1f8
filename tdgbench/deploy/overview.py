"""What a backtest's report needs to know of the table, and the options that `fit` needs to read it alike."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tdgbench.deploy.future import Live
from tdgbench.experiments.plan import Run
from tdgbench.lineup import SIMPLEST_FIRST
from tdgbench.reading.files import Source
from tdgbench.reading.raw_table import Names, split
from tdgbench.store.backtests import Overview, Summary
from tdgbench.tables.datasets import LoadedTable, TableOptions
from tdgbench.tables.drift import measure_drift
from tdgbench.tables.samples import sample_series
from tdgbench.wording import counted


def overview_of(table: Source, options: TableOptions, loaded: LoadedTable, runs: Sequence[Run]) -> Overview:
    tested = sorted({run.forecast.target for run in runs})
    summary = loaded.summary
    summary = dataclasses.replace(summary, warnings=[*summary.warnings, *_thin_periods(summary, tested)])
    by_method = {run.method.name: run for run in runs}
    order = [name for name in SIMPLEST_FIRST if name in by_method]
    return Overview(
        summary,
        measure_drift(loaded.dataset, tested),
        [*order, *(name for name in by_method if name not in order)],
        str(table) if isinstance(table, str | Path) else "TABLE.csv",
        _fit_options(options, loaded, max(run.forecast.horizon for run in runs)),
        {name: _method_options(run) for name, run in by_method.items()},
        sample_series(loaded.dataset, tested),
        needs_rows=(live := Live.of(loaded.dataset)) is None or bool(live.varying or loaded.dataset.contents),
        positive=loaded.dataset.positive,
        positive_name=""
        if loaded.dataset.positive is None
        else str(loaded.dataset.task.classes[loaded.dataset.positive]),
        every=loaded.schema.periods.every,
        label_delay=loaded.schema.label_delay,
    )


def _thin_periods(summary: Summary, tested: Sequence[int]) -> list[str]:
    usual = sorted(period.rows for period in summary.periods)[len(summary.periods) // 2]
    thin = [period for index in tested if (period := summary.periods[index]).rows < max(10, usual / 4)]
    named = ", ".join(f"{period.label} ({counted(period.rows, 'row')})" for period in thin)
    return [f"tested periods weigh the same, but these have few rows and so a noisy error: {named}"] if thin else []


def _fit_options(options: TableOptions, loaded: LoadedTable, horizon: int) -> dict[str, Any]:
    schema, conventions = loaded.schema, options.conventions
    found = {
        "time": [part.name for part in schema.layout.timeline.parts],
        "target": schema.target,
        "every": schema.periods.every,
        "domains": options.domains,
        "entity": [column.name for column in schema.columns if column.role == "entity"] or _names(options.entity),
        **{
            keyword: _names(getattr(options, keyword))
            for keyword in ("drop", "categorical", "numeric", "text", "image")
        },
        "encoder": list(dict.fromkeys(str(column.encoder) for column in schema.layout.contents if column.encoder)),
        "task": options.task,
        "na_values": conventions.na_values,
        "decimal": conventions.decimal,
        "date_order": conventions.date_order,
        "encoding": conventions.encoding,
        "positive": None if options.positive is None else str(options.positive),
        "label_delay": schema.label_delay or (options.label_delay == 0 and "0"),
        "horizon": horizon - schema.label_delay > 1 and horizon - schema.label_delay,
    }
    return {keyword: value for keyword, value in found.items() if value}


def _names(names: Names | None) -> str | list[str]:
    return names if isinstance(names, str) else list(map(str, split(names)))


def _method_options(run: Run) -> dict[str, Any]:
    plugin = run.method.plugin.path if run.method.plugin else "FILE.py" if run.method.pickled else ""
    options = {"plugins": plugin, "settings": {name: run.settings[name] for name in run.overrides}}
    return {keyword: value for keyword, value in options.items() if value}
