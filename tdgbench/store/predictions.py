"""Predictions, and the tested periods' labels, which a folder keeps once."""

import contextlib
import functools
import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tdgbench.catalog.plugins import cause_of
from tdgbench.console import warn
from tdgbench.core.data import Dataset
from tdgbench.disk import write_atomically
from tdgbench.errors import TdgError
from tdgbench.metrics import METRICS, Metric
from tdgbench.store.folders import compressed, read_arrays, read_records
from tdgbench.store.records import DamagedRecord, Record, damaged
from tdgbench.store.scores import with_scores
from tdgbench.wording import counted

if TYPE_CHECKING:
    import pandas as pd

NO_PREDICTIONS = "format 1 and packed records hold no predictions"


@dataclass(frozen=True, eq=False)
class Labels:
    """Of one tested period."""

    y: np.ndarray  # values, or indices into `classes`
    times: np.ndarray
    classes: tuple[Any, ...]
    ids: np.ndarray | None  # a folder from before rows had ids holds none

    @classmethod
    def of(cls, dataset: Dataset, target: int) -> "Labels":
        domain, task = dataset.domains[target], dataset.task
        y = domain.y.astype(np.int64 if task.is_classification else np.float64)
        return cls(y, domain.row_times, tuple(task.classes), domain.ids)


def labels_path(folder: Path, record: Record) -> Path:
    return folder / "labels" / record.dataset / f"t{record.target}-{record.data_checksum}.npz"


def write_labels(path: Path, labels: Labels) -> None:
    classes = json.dumps(
        [name.item() if isinstance(name, np.generic) else name for name in labels.classes], default=str
    )
    arrays = {"y": labels.y, "times": labels.times, "classes": np.array(classes), "ids": labels.ids}
    write_atomically(path, compressed({name: array for name, array in arrays.items() if array is not None}))


def read_labels(path: Path) -> Labels:
    try:
        with np.load(io.BytesIO(path.read_bytes())) as stored:
            return Labels(stored["y"], stored["times"], tuple(json.loads(stored["classes"].item())), stored.get("ids"))
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise damaged(path, f"{type(error).__name__}; the command that made it restores it") from None


def has_labels(path: Path) -> bool:
    with contextlib.suppress(DamagedRecord):
        return bool(read_labels(path))
    return False


def scored(folder: Path, records: Iterable[Record], metrics: Sequence[Metric]) -> list[Record]:
    """The records, with the scores of users' own `metrics` added wherever the folder has the predictions."""
    own = [metric for metric in metrics if METRICS.get(metric.name) is not metric]
    labels_at, found = functools.cache(read_labels), []
    for record in records:
        applicable = [metric for metric in own if record.kind in metric.tasks]
        if applicable and (prediction := read_arrays(folder, record).get("prediction")) is not None:
            y = labels_at(labels_path(folder, record)).y
            for metric in applicable:
                with blaming_metric(metric):
                    record = with_scores(record, [metric], y.copy(), prediction.copy())
        found.append(record)
    return found


@contextlib.contextmanager
def blaming_metric(metric: Metric) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise TdgError(f"the metric {metric.name!r} failed: {cause_of(error)}") from error


def load_predictions(folder: str | Path) -> "pd.DataFrame":
    """Every tested row of every finished run in `folder`.

    The columns are `method`, `dataset`, `protocol`, `seed`, `origin`, `target`, `horizon`, `row` (its place in the
    tested period), `time`, `label`, `prediction`, for classes `probability_CLASS`, and the row's `id`.

    Example:
        >>> results = tdgbench.run("constant,linear", "moons", protocol="validation", seeds=1, out="mine", jobs=1)
        >>> tdgbench.load_predictions("mine").groupby("method").size().to_dict()
        {'constant': 200, 'linear': 200}
    """
    import pandas as pd

    folder = Path(folder)
    records, faults = read_records(folder)
    for message in faults:
        warn(f"{message}; it is left out")
    finished, labels_at, frames = [record for record in records if record.ok], functools.cache(read_labels), []
    for record in finished:
        if (prediction := read_arrays(folder, record).get("prediction")) is not None:
            labels = labels_at(labels_path(folder, record))
            frames.append(pd.DataFrame(_columns(record, labels, prediction) | {"id": labels.ids}))
    if not frames:
        cause = NO_PREDICTIONS if finished else "it holds no finished run"
        raise TdgError(f"there are no predictions in {folder}: {cause}; make some with `tdgbench run`")
    if lacking := len(finished) - len(frames):
        warn(f"left out {counted(lacking, 'run')}: {NO_PREDICTIONS}")
    return pd.concat(frames, ignore_index=True)


def _columns(record: Record, labels: Labels, prediction: np.ndarray) -> dict[str, Any]:
    which = ("method", "dataset", "protocol", "seed", "origin", "target", "horizon")
    columns = {name: getattr(record, name) for name in which} | {"row": np.arange(len(labels.y)), "time": labels.times}
    if not labels.classes:
        return columns | {"label": labels.y, "prediction": prediction}
    names = np.array(labels.classes, None if len(set(map(type, labels.classes))) == 1 else object)
    probabilities = {f"probability_{name}": prediction[:, k] for k, name in enumerate(labels.classes)}
    return columns | {"label": names[labels.y], "prediction": names[prediction.argmax(axis=1)]} | probabilities
