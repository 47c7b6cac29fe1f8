"""A fitted model, and saving and loading it."""

import contextlib
import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tdgbench.catalog.entries import MethodEntry
from tdgbench.catalog.plugins import cause_of
from tdgbench.catalog.registry import MethodLike, Plugins, Registry
from tdgbench.core.columns import Encoder
from tdgbench.core.data import Backbone, Kind, Task
from tdgbench.core.fitting import checked_prediction, require_device, rows_at
from tdgbench.core.method import Method, State
from tdgbench.core.saving import require_whole_state
from tdgbench.core.seeding import borrowed_generators
from tdgbench.core.stages import Arrays
from tdgbench.deploy.future import Live
from tdgbench.deploy.intervals import Intervals
from tdgbench.deploy.outputs import write_output
from tdgbench.deploy.track_record import TrackRecord
from tdgbench.errors import TdgError
from tdgbench.features.plan import STEPS
from tdgbench.features.steps import Features
from tdgbench.metrics import Metric
from tdgbench.options import option
from tdgbench.stats.calibration import Threshold
from tdgbench.store.models import MALFORMED, damaged, described, model_bytes, read_model, rebuilt
from tdgbench.tables.contents import Encoders, with_encoders
from tdgbench.tables.kept_rows import KeptRows
from tdgbench.tables.schema import Schema


@dataclass(frozen=True, eq=False)
class Fit:
    reach: int  # it predicts the rows that are at least this many periods ahead, up to the next fit's
    features: Features
    task: Task  # as the method sees it
    method: Method


@dataclass(frozen=True, eq=False)
class Model:
    """What `fit` and `load_model` return, and `predict` takes."""

    method: str
    _schema: Schema = field(repr=False)
    _fits: tuple[Fit, ...] = field(repr=False)  #: nearest first
    _horizon: int = field(repr=False)  #: the most periods ahead that it is meant for; 0 if that was not said
    _ranges: np.ndarray = field(repr=False)  #: (columns, 2) of the inputs that it has seen
    _intervals: Intervals = field(repr=False)
    _live: Live | None = field(repr=False)
    _record: TrackRecord = field(repr=False)
    _kept: KeptRows | None = field(repr=False)
    _entry: MethodEntry = field(repr=False)
    _metric: Metric | None = field(repr=False)  #: as it was given to `fit`; a saved model has its name alone
    _files: tuple[Path, ...] = field(repr=False)  #: its own and its plug-in, which an output must spare

    @property
    def target(self) -> str:
        return self._schema.target

    @property
    def explanation(self) -> str:
        """What the method found or chose, if it says."""
        return self._fits[0].method.explanation()

    @property
    def classes(self) -> tuple[Any, ...]:
        """In the order of the probabilities; none for regression."""
        return self._fits[0].task.classes

    @property
    def importance(self) -> dict[str, float]:
        """By column, greatest first: how much the score on a later period worsens when its cells are swapped."""
        return dict(self._record.importance)

    @property
    def positive(self) -> Any:
        """The class of interest, if there is one."""
        return None if self._schema.positive is None else self.classes[self._schema.positive]

    @property
    def threshold(self) -> Threshold | None:
        """The suggested `value` for the positive class's probability, with its `precision` and `recall`."""
        return self._record.threshold

    @property
    def encoders(self) -> dict[str, Encoder]:
        """By column: the pretrained model that reads it, with its revision."""
        return {column.name: column.encoder for column in self._schema.layout.contents if column.encoder}

    def save(self, path: str | Path) -> None:
        method, task = self._fits[0].method, self._fits[0].task
        require_saving(self.method, type(method))
        arrays: Arrays = {}
        with blamed(self.method, "save its state"):
            if not self._entry.module.startswith("tdgbench."):  # the built-in methods pass this in their tests
                _require_loading(self._fits[0])
            own = {"table": self._schema, "ranges": self._ranges, "intervals": self._intervals, "live": self._live}
            own |= {"record": self._record, "kept": self._kept}
            description = described(own, arrays) | {
                "method": self.method,
                "settings": dataclasses.asdict(method.config),
                "seed": method.seed,
                "task": {"kind": task.kind, "classes": task.classes, "backbone": dataclasses.asdict(task.backbone)},
                "scored_by": task.scored_by,
                "horizon": self._horizon,
                "fits": [_described_fit(fit, arrays) for fit in self._fits],
            }
            content = model_bytes(description, arrays)
        write_output(Path(path), content)


def _require_loading(fit: Fit) -> None:
    """Tried on made-up rows. A method that cannot predict those, or not twice alike, is taken at its word."""
    method, task = fit.method, fit.task
    x = np.arange(2 * math.prod(task.input_shape), dtype=np.float32).reshape(2, *task.input_shape) % 2
    rows = rows_at(x, 2 * method.source_times[-1] - method.source_times[max(-2, -len(method.source_times))])
    with borrowed_generators():
        try:
            is_testable = np.array_equal(checked_prediction(method, rows, task), checked_prediction(method, rows, task))
        except Exception:
            is_testable = False
        if is_testable:
            require_whole_state(method, type(method)(method.config, method.seed, method.device), task, rows, 1e-3)


def _described_fit(fit: Fit, arrays: Arrays) -> dict[str, Any]:
    state, steps = fit.method.export_state(), [(type(step).__name__, step) for step in fit.features.steps]
    own = {"reach": fit.reach, "steps": steps, "source_times": fit.method.source_times}
    own["arrays"] = {name: np.asarray(array) for name, array in state.arrays.items()}
    return described(own, arrays) | {"values": state.values}


@dataclass(frozen=True)
class _StoredFit:
    reach: int
    steps: list[tuple[str, dict[str, Any]]]
    source_times: list[float]
    arrays: Arrays
    values: dict[str, Any]


@dataclass(frozen=True)
class _StoredTask:
    kind: Kind
    classes: tuple[bool | int | float | str, ...]
    backbone: dict[str, list[int] | float | bool | None]


@dataclass(frozen=True)
class _StoredModel:
    method: str
    settings: dict[str, Any]
    seed: int
    task: _StoredTask
    scored_by: str
    table: Schema
    fits: list[_StoredFit]
    horizon: int
    ranges: np.ndarray
    intervals: Intervals
    live: Live | None = None
    record: TrackRecord = field(default_factory=TrackRecord)
    kept: KeptRows | None = None


def load_model(
    path: str | Path, *, method: type[Method] | None = None, plugins: Plugins = (), device: str = "cpu"
) -> Model:
    """Open a saved model. It holds no code, so a method of your own must be given again, as a class or a plug-in.

    Example:
        >>> month = np.repeat(pd.date_range("2024-01", periods=8, freq="MS"), 30)
        >>> table = pd.DataFrame({"month": month, "price": np.arange(240) % 7, "units": np.arange(240) % 7 * 2.5})
        >>> model = tdgbench.fit(table[:210], time="month", target="units", method="linear", out="model.tdg")
        >>> tdgbench.load_model("model.tdg").method
        'linear'
    """
    description, arrays = read_model(path := Path(path))
    require_device(device)
    try:
        stored = rebuilt(_StoredModel, description, arrays)
        features = [Features(tuple(rebuilt(STEPS[n], step, arrays) for n, step in fit.steps)) for fit in stored.fits]
        tasks = _tasks(stored, features)
    except (*MALFORMED, TdgError) as error:
        raise damaged(path, f"{type(error).__name__}: {error}") from None
    name = stored.method
    entry = one_method(method, plugins) if method else Registry(plugins).methods.get(name)
    if entry is None or entry.name != name:
        raise TdgError(
            f"{path} needs the method {name!r}; give the file that defines it with {option('plugins')}, or its class"
        )
    fits = []
    with blamed(name, f"load {path}"), borrowed_generators():
        settings = entry.defaults(tasks[0]) | entry.former_settings | entry.checked(stored.settings)
        for fit, own, task in zip(stored.fits, features, tasks, strict=True):
            fitted = entry.create(settings, stored.seed, device)
            fitted.source_times = fit.source_times
            fitted.import_state(State(fit.arrays, fit.values), task)
            fits.append(Fit(fit.reach, own, task, fitted))
    files = (path.resolve(), *plugin_file(entry))
    parts = stored.horizon, stored.ranges, stored.intervals, stored.live, stored.record, stored.kept
    return Model(name, stored.table, tuple(fits), *parts, entry, None, files)


def metric_of(model: Model, registry: Registry, name: str = "") -> Metric:
    """The one of this name, or else the one that the model was trained for."""
    name = name or model._fits[0].task.metric
    if metric := model._metric if model._metric and model._metric.name == name else registry.metrics.get(name):
        return metric
    raise TdgError(f"the model needs the metric {name!r}; give the file that defines it with {option('plugins')}")


def files_of(model: Model | str | Path) -> tuple[str | Path, ...]:
    """Those that an output must spare."""
    return model._files if isinstance(model, Model) else (model,)


def opened(model: Model | str | Path, encoders: Encoders | None, plugins: Plugins, device: str) -> Model:
    """A command's model, which may be given by its path."""
    return _relocated(
        model if isinstance(model, Model) else load_model(model, plugins=plugins, device=device), encoders
    )


def _relocated(model: Model, encoders: Encoders | None) -> Model:
    """The model, with other places for its encoders."""
    if not encoders:
        return model
    if not model.encoders:
        raise TdgError(f"the model was fitted with no encoder; leave out {option('encoder')}")
    layout, contents = model._schema.layout, []
    for old, new in zip(layout.contents, with_encoders(layout.contents, encoders), strict=True):
        if new.encoder and new.encoder.checksum != (old.encoder and old.encoder.checksum):
            fitted = f"the encoder {old.encoder}" if old.encoder else "no encoder"
            raise TdgError(f"the model reads {old.name!r} with {fitted}, and {new.encoder} is another; fit it again")
        side = old.encoder.side if old.encoder else 0
        contents.append(dataclasses.replace(new, encoder=new.encoder and dataclasses.replace(new.encoder, side=side)))
    layout = dataclasses.replace(layout, contents=tuple(contents))
    return dataclasses.replace(model, _schema=dataclasses.replace(model._schema, layout=layout))


def _tasks(stored: _StoredModel, features: list[Features]) -> list[Task]:
    """Each fit's. A blank row goes all the way there and back, which fails if the parts do not fit together."""
    schema, own = stored.table, stored.task
    layers: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in own.backbone.items()}
    raw = Task(own.kind, (len(schema.columns),), own.classes, Backbone(**layers), scored_by=stored.scored_by)
    raw = dataclasses.replace(raw.with_columns(schema.columns), periods=schema.periods)
    tasks, blank = [], rows_at(np.zeros((1, len(schema.columns))), schema.periods.middle(schema.trained_on[1] + 1))
    texts = {column.name: np.array([""], object) for column in schema.layout.contents}
    blank = dataclasses.replace(blank, texts=texts, vectors=dict.fromkeys(texts, np.full((1, 1), np.nan, np.float32)))
    for chain in features:
        tasks.append(task := chain.task(raw))
        prediction = chain.restored(np.zeros((1, task.outputs) if own.classes else 1), rows := chain.apply(blank))
        if rows.x.shape[1:] != task.input_shape or prediction.size != raw.outputs:
            raise ValueError("its steps do not fit together")
    for errors in stored.intervals.errors:
        errors.margins(np.zeros(1), 0.5)
    if (kept := stored.kept) and not (
        kept.x.shape == (len(kept.y), len(schema.columns)) and len(kept.y) == len(kept.times)
    ):
        raise ValueError("its rows do not fit its columns")
    if schema.positive is not None and not 0 <= schema.positive < len(own.classes):
        raise ValueError("its positive class is none of its classes")
    if not tasks or stored.ranges.shape not in ((0, 2), (len(schema.columns), 2)):
        raise ValueError("its parts do not fit together")
    return tasks


def plugin_file(entry: MethodEntry) -> tuple[Path, ...]:
    return (Path(entry.plugin.path),) if entry.plugin else ()


def one_method(method: MethodLike, plugins: Plugins = ()) -> MethodEntry:
    entry, *more = Registry(plugins).select_methods([method])
    if more:
        raise TdgError(f"a model has one method; choose from {', '.join(found.name for found in (entry, *more))}")
    return entry


def require_saving(name: str, method: type[Method]) -> None:
    if method.export_state is Method.export_state or method.import_state is Method.import_state:
        raise TdgError(f"method {name!r} cannot be saved; give it export_state and import_state")


@contextlib.contextmanager
def blamed(method: str, action: str) -> Iterator[None]:
    """A method's own error becomes one line that names its file and line."""
    try:
        yield
    except OSError:
        raise
    except Exception as error:
        raise TdgError(f"{method} failed to {action}: {cause_of(error)}") from error
