"""`evaluate`: a saved model's predictions for newly labelled rows, against their labels."""

import math
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from tdgbench.analysis.advice import expected_range
from tdgbench.analysis.evaluation import LEVEL, EntityScore, Findings, PeriodScore, reasons_to_retrain
from tdgbench.catalog.registry import Metrics, Plugins, Registry, listed
from tdgbench.core.data import Dataset, Domain
from tdgbench.deploy.models import Model, files_of, metric_of, one_method, opened
from tdgbench.deploy.outputs import require_other_file, write_output
from tdgbench.deploy.scoring import Predictions, bounds_of, score, warn_of_rows
from tdgbench.deploy.trainer import Training, train
from tdgbench.errors import TdgError
from tdgbench.lineup import CONSTANT, NAIVE
from tdgbench.metrics import TARGET_UNIT, Metric
from tdgbench.options import option
from tdgbench.reading.files import Source
from tdgbench.reading.raw_table import Conventions
from tdgbench.reports.blocks import Figure
from tdgbench.reports.evaluation import FILE, evaluation_sections
from tdgbench.reports.folder import Report, write_page
from tdgbench.stats.calibration import Threshold
from tdgbench.store.predictions import blaming_metric
from tdgbench.tables.checks import doubts_about_rows
from tdgbench.tables.contents import Encoders
from tdgbench.tables.drift import measure_drift
from tdgbench.tables.labelled_rows import LabelledRows, labelled_rows
from tdgbench.tables.late_labels import final_rows, require_valid_delay
from tdgbench.wording import counted, some

FORMAT = 1
MOST_ENTITIES = 10


@dataclass(frozen=True)
class Evaluation(Findings):
    """What `evaluate` found. `retrain` is its verdict. Print it for the tables."""

    _report: Report = field(repr=False, compare=False)

    def __str__(self) -> str:
        return str(self._report)

    def to_json(self) -> str:
        found = {own.name: getattr(self, own.name) for own in fields(Findings)}
        return msgspec.json.format(msgspec.json.encode({"format": FORMAT} | found), indent=1).decode() + "\n"


def evaluate(
    model: Model | str | Path,
    table: Source,
    *,
    out: str | Path | None = None,
    json: str | Path | None = None,
    metric: Metrics | None = None,
    label_delay: int | None = None,
    na_values: Any = None,
    decimal: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    encoder: Encoders | None = None,
    plugins: Plugins = (),
    device: str = "cpu",
) -> Evaluation:
    """Score a model on the rows of `table` that come after those it was trained on, and say whether to retrain it.

    Args:
        out: A folder for the page evaluation.html.
        json: A file for the findings; "-" is standard output.
        metric: What to judge by. By default what the model was trained for, or the AUC where a class is rare.
        label_delay: How many of this table's last periods have no final labels. By default as for `fit`.

    Example:
        >>> month = np.repeat(pd.date_range("2024-01", periods=8, freq="MS"), 30)
        >>> table = pd.DataFrame({"month": month, "price": np.arange(240) % 7, "units": np.arange(240) % 7 * 2.5})
        >>> model = tdgbench.fit(table[:210], time="month", target="units", method="linear", out="model.tdg")
        >>> tdgbench.evaluate(model, table[210:]).retrain
        False
    """
    plugins, conventions = listed(plugins), Conventions.given(na_values, decimal, date_order, encoding)
    require_valid_delay(label_delay)
    for path in filter(None, [json, out and Path(out) / FILE]):
        require_other_file(Path(path), [table, *plugins, *files_of(model)])
    model = opened(model, encoder, plugins, device)
    registry, kind = Registry(plugins), model._fits[0].task.kind
    judge = registry.select_metrics(metric, [kind]).get(kind) or metric_of(model, registry, model._record.metric)

    new = labelled_rows(table, model._schema, model.classes, conventions, model._fits[0].method.device)
    rows, left_out = _later_rows(new, label_delay)
    findings = _findings(model, new, rows, judge.for_positive(model._schema.positive), left_out)
    sections = evaluation_sections(findings, judge)
    if out is not None:
        write_page(Path(out) / FILE, sections)
    shown = [replace(own, blocks=[block for block in own.blocks if not isinstance(block, Figure)]) for own in sections]
    evaluation = Evaluation(**vars(findings), _report=Report(Path(out or ""), [], shown))
    if json is not None:
        write_output(Path(json), evaluation.to_json().encode())
    return evaluation


def _later_rows(new: LabelledRows, delay: int | None) -> tuple[Domain, int]:
    """Those with final labels that the model was not trained on; and how many it was."""
    schema, table, periods = new.schema, new.table, new.schema.periods
    numbers, last = periods.numbers(new.rows.row_times), schema.trained_on[1]
    final = final_rows(table, numbers, periods, schema.label_delay if delay is None else delay)
    if not (later := final & (numbers > last)).any():
        raise TdgError(
            f"{table.name} has no {'final ' * (not final.all())}labels from after {periods.label(last)}, the last "
            "period that the model was trained on; to judge it on earlier ones, run a backtest"
        )
    if left_out := int(np.count_nonzero(numbers <= last)):
        table.notes.append(
            f"left out {counted(left_out, 'row')} up to {periods.label(last)}, which the model was trained on"
        )
    return new.rows.subset(later), left_out


def _findings(model: Model, new: LabelledRows, rows: Domain, metric: Metric, left_out: int) -> Findings:
    schema, table = model._schema, new.table
    known = replace(rows, x=rows.x.copy())  # the model takes NaN for a category that it has not seen
    for place, column in enumerate(schema.columns):
        known.x[(column.kind == "category") & (known.x[:, place] >= len(column.levels)), place] = np.nan

    def predictions_of(own: Model) -> Predictions:
        """With a probability of 0 for each new class."""
        found = score(own, known, table.name)
        return replace(found, outputs=np.pad(found.outputs, [(0, 0), (0, len(new.classes) - len(own.classes))]))

    predictions, naive, drift = predictions_of(model), {}, None
    warn_of_rows(table, model, known, np.ones_like(predictions.ahead))  # the table shows how far ahead they are
    if kept := model._kept:
        past = kept.dataset(old := kept.rows(schema), schema, model.classes)
        naive = {rule.method: predictions_of(rule) for rule in _naive_rules(model, past, int(predictions.ahead.max()))}
        whole = kept.dataset(Domain.joined([old, rows]), new.schema, new.classes)
        drift = measure_drift(whole, tested := range(len(past.domains), len(whole.domains)))
        table.warnings.extend(doubts_about_rows(whole, rows))
    else:
        table.notes.append("the model holds no rows, so there are no naive rules and no drift to show")
    if not model._record.scores:
        table.notes.append(
            f"the model was fitted with {option('intervals', False)} or by an earlier tdgbench, and expects no score"
        )

    periods = [
        _period_score(model, rows.y[own], predictions.subset(own), {n: p.subset(own) for n, p in naive.items()}, metric)
        for own in (predictions.periods == label for label in dict.fromkeys(predictions.periods))
    ]
    if all(period.score is None for period in periods):
        named = some(period.period for period in periods)
        raise TdgError(f"{metric.name} is undefined in {named}, as with one class; choose another {option('metric')}")
    reasons, threshold, positive = reasons_to_retrain(periods, metric), model.threshold, schema.positive
    return Findings(
        method=model.method,
        target=schema.target,
        metric=metric.name,
        trained_to=schema.periods.label(schema.trained_on[1]),
        retrain=bool(reasons),
        reasons=reasons,
        periods=periods,
        entities=_worst_entities(new, rows, predictions.answers),
        drift=dict(sorted(drift.columns.items(), key=lambda own: -own[1])) if drift else {},
        target_drift=round(fmean(drift.target[index - 1] for index in tested), 4) if drift else None,
        importance=model.importance,
        positive=None if positive is None else str(model.positive),
        threshold=threshold and Threshold.at(threshold.value, predictions.outputs[:, positive], rows.y == positive),
        has_history=model._live is not None,
        left_out=left_out,
        notes=table.notes,
        warnings=table.warnings,
    )


def _naive_rules(model: Model, past: Dataset, ahead: int) -> list[Model]:
    """They learn from the rows that the model did. They read no text or image, so no features are fitted on those."""
    past = replace(past, columns=tuple(column for column in past.columns if not column.is_content))
    names, metric = NAIVE if past.has_history else [CONSTANT], Registry().metrics.get(model._fits[0].task.scored_by)
    return [train(past, model._schema, Training(one_method(name), metric=metric, horizon=ahead)) for name in names]


def _period_score(
    model: Model, y: np.ndarray, own: Predictions, naive: dict[str, Predictions], metric: Metric
) -> PeriodScore:
    def scored(answers: np.ndarray) -> tuple[float | None, np.ndarray]:
        with blaming_metric(metric):
            value, blocks = metric.score(y.copy(), answers.copy()), metric.by_block(y.copy(), answers.copy())
        return value if math.isfinite(value) else None, blocks

    (value, blocks), rules = scored(own.answers), {name: scored(theirs.answers) for name, theirs in naive.items()}
    past, error, coverage = np.array(model._record.at(metric.name, int(own.ahead[0]))), _standard_error(blocks), None
    if model._record.scale and metric.unit == TARGET_UNIT and metric.direction == "lower":
        # The new rows may be of larger series than the tested ones, and the few largest may decide the score. An
        # error's size varies by about its own mean.
        past = past * own.scales.mean() / model._record.scale
        error = float(past.mean() * np.linalg.norm(own.scales) / own.scales.sum()) if len(past) else error
    if model._intervals.errors and min(errors.highest_level for errors in model._intervals.errors) >= LEVEL:
        lower, upper = bounds_of(model, own, LEVEL)
        coverage = float(np.mean((y >= lower) & (y <= upper)))
    return PeriodScore(
        period=own.periods[0],
        ahead=int(own.ahead[0]),
        rows=len(y),
        score=value,
        standard_error=error,
        expected=float(past.mean()) if len(past) else None,
        expected_range=expected_range(past, metric),
        naive={name: theirs for name, (theirs, _) in rules.items()},
        naive_standard_errors={name: _standard_error(blocks - theirs) for name, (_, theirs) in rules.items()},
        coverage=coverage,
    )


def _standard_error(blocks: np.ndarray) -> float:
    """One block of rows tells nothing of chance, so its score is taken to be as unsure as it is large."""
    error = blocks.std(ddof=1) / len(blocks) ** 0.5 if len(blocks) > 1 else abs(blocks[0])
    return float(error) if np.isfinite(error) else 0.0


def _worst_entities(new: LabelledRows, rows: Domain, answers: np.ndarray) -> list[EntityScore]:
    entity = {place: column for place, column in enumerate(new.schema.columns) if column.role == "entity"}
    errors = (answers.argmax(axis=1) != rows.y) * 1.0 if new.classes else np.abs(answers - rows.y)
    if not entity or not errors.any():
        return []
    frame = pd.DataFrame({"error": errors} | ({} if new.classes else {"actual": rows.y, "predicted": answers}))
    groups = frame.groupby([rows.x[:, place] for place in entity])
    means, sizes, totals = groups.mean(), groups.size(), groups["error"].sum()
    return [
        EntityScore(
            ", ".join(c.levels[int(code)] for c, code in zip(entity.values(), np.atleast_1d(key), strict=True)),
            int(sizes.loc[key]),
            float(total / errors.sum()),
            *(float(means.loc[key, name]) if name in means else None for name in ("error", "actual", "predicted")),  # type: ignore[arg-type]
        )
        for key, total in totals[totals > 0].nlargest(MOST_ENTITIES).items()
    ]
