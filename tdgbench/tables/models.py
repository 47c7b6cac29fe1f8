"""A model: a fitted method with all that is needed to score new rows. Saving it, and opening it again."""

import contextlib
import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tdgbench.catalog.entries import MethodEntry
from tdgbench.catalog.plugins import cause_of
from tdgbench.catalog.registry import MethodLike, Plugins, Registry
from tdgbench.core.data import Backbone, Task
from tdgbench.core.fitting import require_device
from tdgbench.core.method import Method, State
from tdgbench.core.preprocessing import Preprocessing
from tdgbench.core.seeding import borrowed_generators
from tdgbench.errors import TdgError
from tdgbench.store.models import damaged, model_bytes, read_model
from tdgbench.tables.experience import Experience
from tdgbench.tables.outputs import write_output
from tdgbench.tables.schema import Schema


@dataclass(frozen=True, eq=False)
class Model:
    """What `fit` and `load_model` return, and `predict` takes."""

    method: str
    target: str
    _schema: Schema = field(repr=False)
    _preprocessing: Preprocessing = field(repr=False)
    _task: Task = field(repr=False)  # as the method sees it
    _fitted: Method = field(repr=False)
    _files: tuple[Path, ...] = field(default=(), repr=False)  # its own and its plug-in, which --out must spare
    _experience: Experience = field(default_factory=Experience, repr=False)

    @property
    def explanation(self) -> str:
        """What the method found or chose, if it says."""
        return self._fitted.explanation()

    @property
    def classes(self) -> tuple[Any, ...]:
        """In the order of the probabilities; none for regression."""
        return self._task.classes

    def save(self, path: str | Path) -> None:
        require_saving(self.method, type(self._fitted))
        with blamed(self.method, "save its state"):
            state = self._fitted.export_state()
            description = {
                "method": self.method,
                "settings": dataclasses.asdict(self._fitted.config),
                "seed": self._fitted.seed,
                "source_times": self._fitted.source_times,
                "task": dataclasses.asdict(self._task),
                "table": dataclasses.asdict(self._schema),
                "state": state.values,
            }
            groups = {"preprocessing": vars(self._preprocessing), "state": state.arrays}
            groups["experience"] = self._experience.arrays()
            arrays = {f"{group}/{name}": array for group, named in groups.items() for name, array in named.items()}
            content = model_bytes(description, arrays)
        write_output(Path(path), content)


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
        task = Task(**_with_tuples(task | {"backbone": Backbone(**_with_tuples(task["backbone"]))}))
        schema, preprocessing = Schema.from_json(stored["table"]), Preprocessing(**group("preprocessing/"))
        settings, seed = dict(stored["settings"]), int(stored["seed"])
        state = State(group("state/"), stored["state"])
        experience = Experience.from_arrays(group("experience/"))
        times = [float(time) for time in stored["source_times"]]
        blank = schema.inputs({column.name: np.zeros(1) for column in schema.columns}, np.zeros(1))
        fits = preprocessing.inputs(blank).shape[1:] == task.input_shape and preprocessing.target.shape == (2,)
        if (
            not fits
            or len(experience.ranges) > len(schema.columns)
            or not all(isinstance(label, str | int | float) for label in task.classes)
        ):
            raise ValueError("its parts do not fit together")
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, OSError) as error:
        raise damaged(path, f"{type(error).__name__}: {error}") from None
    entry = one_method(method, plugins) if method else Registry(plugins).methods.get(name)
    if entry is None or entry.name != name:
        raise TdgError(f"{path} needs the method {name!r}; give the file that defines it with --plugin, or its class")
    with blamed(name, f"load {path}"):
        fitted = entry.create(entry.defaults(task) | entry.former_settings | entry.checked(settings), seed, device)
        fitted.source_times = times
        with borrowed_generators():
            fitted.import_state(state, task)
    return Model(
        name, schema.target, schema, preprocessing, task, fitted, (path.resolve(), *plugin_file(entry)), experience
    )


def plugin_file(entry: MethodEntry) -> tuple[Path, ...]:
    return (Path(entry.plugin.path),) if entry.plugin else ()


def one_method(method: MethodLike, plugins: Plugins = ()) -> MethodEntry:
    entry, *more = Registry(plugins).select_methods([method])
    if more:
        raise TdgError(f"a model has one method; choose from {', '.join(found.name for found in (entry, *more))}")
    return entry


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}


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
