"""`fit` and `predict`: a method trained on a whole table, with all that is needed to score new rows."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.catalog.entries import MethodEntry
from tdgbench.catalog.plugins import cause_of
from tdgbench.catalog.registry import MethodLike, Plugins, Registry
from tdgbench.console import say, warn
from tdgbench.core.data import Backbone, Task
from tdgbench.core.fitting import checked_prediction, fit_method
from tdgbench.core.method import Method, State
from tdgbench.core.preprocessing import Preprocessing, fit_preprocessing
from tdgbench.errors import TdgError
from tdgbench.experiments.jobs import require_device
from tdgbench.experiments.plan import overrides_by_method
from tdgbench.reports.digits import counted
from tdgbench.reports.runs import write_csv
from tdgbench.tables.cells import Conventions, Names, Table, some
from tdgbench.tables.files import Source, read_table, require_other_file
from tdgbench.tables.limits import require_within
from tdgbench.tables.model_file import damaged, read_model, write_model
from tdgbench.tables.schema import Schema
from tdgbench.tables.understanding import Question, Understanding, understand


@dataclass(frozen=True, eq=False)
class Model:
    """What `fit` and `load_model` return, and `predict` takes."""

    method: str
    target: str
    _schema: Schema = field(repr=False)
    _preprocessing: Preprocessing = field(repr=False)
    _task: Task = field(repr=False)  # as the method sees it
    _fitted: Method = field(repr=False)

    @property
    def classes(self) -> tuple[Any, ...]:
        """In the order of the probabilities; none for regression."""
        return self._task.classes

    def save(self, path: str | Path) -> None:
        _require_saving(self.method, type(self._fitted))
        with _blamed(self.method, "save its state"):
            state = self._fitted.export_state()
            description = {
                "method": self.method,
                "settings": dataclasses.asdict(self._fitted.config),
                "seed": self._fitted.seed,
                "task": dataclasses.asdict(self._task),
                "table": dataclasses.asdict(self._schema),
                "state": state.values,
            }
            groups = {"preprocessing": vars(self._preprocessing), "state": state.arrays}
            arrays = {f"{group}/{name}": array for group, named in groups.items() for name, array in named.items()}
            write_model(Path(path), description, arrays)


def fit(
    table: Source,
    *,
    target: str,
    method: MethodLike,
    time: Names | None = None,
    every: str | None = None,
    domains: int | None = None,
    out: str | Path | None = None,
    drop: Names | None = None,
    task: str | None = None,
    na_values: Any = None,
    decimal: str | None = None,
    date_order: str | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    plugins: Plugins = (),
    device: str = "cpu",
) -> Model:
    """Train one method on all of a table's periods, and save it to `out` if given. See `backtest` for the options."""
    if out is not None:
        require_other_file(Path(out), table, *([plugins] if isinstance(plugins, str | Path) else plugins))
    question = Question(target, time, every, domains, drop, task, Conventions.given(na_values, decimal, date_order))
    understanding = understand(table, question)
    entry = one_method(method, plugins)
    if out is not None:
        _require_saving(entry.name, entry.load())
        Path(out).parent.mkdir(parents=True, exist_ok=True)  # fail before the training, not after it
    understanding.summary.announce()
    model = train(understanding, entry, settings or {}, seed, device)
    if out is not None:
        model.save(out)
    return model


def predict(
    model: Model | str | Path,
    table: Source,
    *,
    out: str | Path | None = None,
    na_values: Any = None,
    decimal: str | None = None,
    date_order: str | None = None,
    plugins: Plugins = (),
    device: str = "cpu",
) -> pd.DataFrame:
    """Score each row of `table` at its own period, and write the result to the CSV file `out` if given.

    The result has the table's rows in their order: their time columns, `period`, `prediction` and, for classes,
    `probability_CLASS`. The table is read as `fit` read its own, so the reading options are seldom needed.
    """
    if out is not None:
        require_other_file(Path(out), table, model)
    if not isinstance(model, Model):
        model = load_model(model, plugins=plugins, device=device)
    rows = read_new_rows(model, table, Conventions.given(na_values, decimal, date_order))
    result = score(model, rows)
    for note in rows.notes:
        say(note)
    for message in rows.warnings:
        warn(message)
    if out is not None:
        write_csv(Path(out), [result.columns, *result.astype(object).where(result.notna(), None).to_numpy()])
    return result.set_axis(table.index if isinstance(table, pd.DataFrame) else range(len(result)))


def load_model(
    path: str | Path, *, method: type[Method] | None = None, plugins: Plugins = (), device: str = "cpu"
) -> Model:
    """Open a saved model. It holds no code, so a method of your own must be given again, as a class or a plug-in."""
    path = Path(path)
    stored, arrays = read_model(path)
    require_device(device)

    def group(prefix: str) -> dict[str, np.ndarray]:
        return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}

    try:
        name, task = str(stored["method"]), stored["task"]
        backbone = Backbone(**{part: tuple(widths) for part, widths in task["backbone"].items()})
        task = Task(task["kind"], tuple(task["input_shape"]), tuple(task["classes"]), backbone)
        schema, preprocessing = Schema.from_json(stored["table"]), Preprocessing(**group("preprocessing/"))
        settings, seed = dict(stored["settings"]), int(stored["seed"])
        state = State(group("state/"), stored["state"])
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise damaged(path, f"{type(error).__name__}: {error}") from None
    entry = one_method(method, plugins) if method else Registry(plugins).methods.get(name)
    if entry is None or entry.name != name:
        raise TdgError(f"{path} needs the method {name!r}; give the file that defines it with --plugin, or its class")
    with _blamed(name, f"load {path}"):
        fitted = entry.create(entry.defaults(task) | entry.checked(settings), seed, device)
        fitted.import_state(state, task)
    return Model(name, schema.target, schema, preprocessing, task, fitted)


def one_method(method: MethodLike, plugins: Plugins = ()) -> MethodEntry:
    entry, *more = Registry(plugins).select_methods([method])
    if more:
        raise TdgError(f"a model has one method; choose from {', '.join(found.name for found in (entry, *more))}")
    return entry


def train(
    understanding: Understanding, entry: MethodEntry, settings: Mapping[str, Any], seed: int, device: str
) -> Model:
    dataset, schema = understanding.dataset, understanding.schema
    require_device(device)
    if not 0 <= seed < 2**32:
        raise TdgError(f"the seed must be between 0 and {2**32 - 1}, not {seed}")
    if reason := entry.obstacle(dataset.task, len(dataset.domains)):
        raise TdgError(f"{entry.name} cannot be fitted to this table: {reason}")
    chosen = entry.defaults(dataset.task) | overrides_by_method([entry], settings)[entry.name]
    preprocessing = fit_preprocessing(dataset, dataset.domains)
    task = preprocessing.task(dataset.task)
    with _blamed(entry.name, "fit"):
        fitted = entry.create(chosen, seed, device)
        fit_method(fitted, [preprocessing.source(domain) for domain in dataset.domains], task)
    return Model(entry.name, schema.target, schema, preprocessing, task, fitted)


def read_new_rows(model: Model, source: Source, given: Conventions) -> Table:
    schema = model._schema
    conventions = dataclasses.replace(given, na_values=(*schema.na_values, *given.na_values))
    table = read_table(source, [*schema.needed, schema.target], conventions)
    if lacking := [repr(name) for name in schema.needed if not table.find(name)]:
        found = some(map(repr, table.cells), 10)
        raise TdgError(f"{table.name} lacks {some(lacking)}, which the model needs; its columns are {found}")
    return table


def score(model: Model, table: Table) -> pd.DataFrame:
    """A row with no time gets no prediction."""
    schema, preprocessing = model._schema, model._preprocessing
    x, times = schema.read(table)
    timed = np.flatnonzero(~np.isnan(times))
    groups = pd.Series(timed).groupby(schema.periods.numbers(times[timed]))
    require_within("periods", len(groups), table.name, "score it in parts")
    _warn_of_times(table, schema, times)

    outputs = np.full((len(x), model._task.outputs), np.nan)
    labels = np.full(len(x), None, object)
    for number, positions in groups:
        rows, time = positions.to_numpy(), schema.periods.middle(int(number))
        with _blamed(model.method, "predict"):
            prediction = checked_prediction(model._fitted, preprocessing.inputs(x[rows]), time, model._task)
        outputs[rows] = prediction if model.classes else preprocessing.answers(prediction)[:, None]
        labels[rows] = schema.periods.label(int(number), schema.timeline.calendar)

    result: dict[str, Any] = {"period": labels, "prediction": outputs[:, 0]}
    if model.classes:
        result["prediction"] = np.where(np.isnan(times), None, np.array(model.classes, object)[outputs.argmax(axis=1)])
        result |= {f"probability_{name}": outputs[:, index] for index, name in enumerate(model.classes)}
    echoed = {
        f"input_{part.name}" if part.name in result else part.name: table.column(part.name, is_time=True).to_numpy()
        for part in schema.timeline.parts
    }
    return pd.DataFrame(echoed | result).infer_objects()


def _warn_of_times(table: Table, schema: Schema, times: np.ndarray) -> None:
    start, end = schema.periods.start(schema.trained_on[0]), schema.periods.start(schema.trained_on[1] + 1)
    troubles = {
        "no time, and so no prediction": np.isnan(times),
        "a time further from the training data than that data is long": np.abs(times - (start + end) / 2)
        > 1.5 * (end - start),
    }
    for trouble, rows in troubles.items():
        if rows.any():
            table.warnings.append(f"{counted(rows.sum(), 'row')} with {trouble} (row {some(table.cells.index[rows])})")


def _require_saving(name: str, method: type[Method]) -> None:
    if method.export_state is Method.export_state or method.import_state is Method.import_state:
        raise TdgError(f"method {name!r} cannot be saved; give it export_state and import_state")


@contextlib.contextmanager
def _blamed(method: str, action: str) -> Iterator[None]:
    """A method's own error becomes one line that names its file and line."""
    try:
        yield
    except OSError:
        raise
    except Exception as error:
        raise TdgError(f"{method} failed to {action}: {cause_of(error)}") from error
