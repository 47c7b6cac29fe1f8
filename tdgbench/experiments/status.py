"""`status`: which stored results today's code would still give."""

import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tdgbench.analysis.folder_scores import folders_in
from tdgbench.analysis.score_table import is_built_in
from tdgbench.catalog.entries import MethodEntry
from tdgbench.catalog.recipes import LAST, Recipe
from tdgbench.catalog.registry import Datasets, Methods, Plugins, Registry
from tdgbench.console import warn
from tdgbench.errors import TdgError
from tdgbench.experiments.benchmark import DEFAULT_OUT
from tdgbench.experiments.evidence import ProbeGroup, agrees, objection, probe_groups
from tdgbench.experiments.fits import fits_of
from tdgbench.experiments.machine import processor
from tdgbench.experiments.plan import Run
from tdgbench.experiments.runner import MAX_SECONDS, Runner
from tdgbench.experiments.status_report import CellStatus, State, Status
from tdgbench.experiments.stored_runs import replanned
from tdgbench.experiments.workers import is_accident, is_overrun
from tdgbench.grouping import grouped
from tdgbench.options import option
from tdgbench.reports.contents import SUB_FOLDERS
from tdgbench.store.folders import read_records, result_folders
from tdgbench.store.probes import Received, recall_probe, recall_received, remember_probe, remember_received
from tdgbench.store.records import Record
from tdgbench.store.tuned import tuned_folders

DEFAULT_PROBE_SECONDS = 10.0
SECONDS_A_CELL = 0.2  # What preparing and storing add to a cell's probes, roughly.

Verdict = tuple[State, str]
UNCHANGED: Verdict = ("current", "nothing has changed")
SAME_INPUTS: Verdict = ("current", "the method and its inputs are the same")
AGREES: Verdict = ("current", "a probe gave the stored scores")
DIFFERS: Verdict = ("stale", "a probe gave other scores")
FAILS: Verdict = ("stale", "a probe failed")
NOT_PROBED: Verdict = ("unknown", "no probe has been made yet")
CHANGED_CODE: Verdict = ("unknown", "the method's code has changed, and no probe has been made yet")
OTHER_PROCESSOR: Verdict = ("unknown", "a probe gave other scores, but on another kind of processor")


@dataclass(eq=False)
class _Cell:
    """The runs of one row on one data set in one folder. Each has its verdict, or else is still in doubt."""

    folder: Path
    method: str
    dataset: str
    verdicts: list[Verdict] = field(default_factory=list)
    doubtful: dict[Run, Record] = field(default_factory=dict)

    @property
    def is_open(self) -> bool:
        return bool(self.doubtful) and all(state != "stale" for state, _ in self.verdicts)

    @property
    def may_need_no_probe(self) -> bool:
        """Whether its method is unchanged, so that the same inputs would settle it however costly its fits are."""
        return self.is_open and not self.has_changed_method and all(record.fit_key for record in self.doubtful.values())

    @property
    def has_changed_method(self) -> bool:
        return any(record.latest_code != run.method.code for run, record in self.doubtful.items())

    @property
    def recipe(self) -> Recipe:
        return next(iter(self.doubtful)).dataset

    @property
    def probe_seconds(self) -> float:
        """What probing it should cost, going by the stored times of its first and its last fit."""
        by_origin = {record.origin: record.cpu_seconds or 0.0 for record in self.doubtful.values()}
        return SECONDS_A_CELL + sum(by_origin[origin] for origin in {min(by_origin), max(by_origin)})

    def settle(self, runs: Iterable[Run], verdict: Verdict) -> None:
        for run in list(runs):
            del self.doubtful[run]
            self.verdicts.append(verdict)

    def summary(self) -> CellStatus:
        """Return the cell's state, which is that of its worst run, with the weakest of the runs' evidence."""
        verdicts = self.verdicts + [CHANGED_CODE if self.has_changed_method else NOT_PROBED] * len(self.doubtful)
        state, reason = max(verdicts, key=_doubt)
        seconds = self.probe_seconds if self.is_open else 0.0
        return CellStatus(self.folder, self.method, self.dataset, state, reason, len(verdicts), seconds)


def _doubt(verdict: Verdict) -> tuple[bool, ...]:
    state, _ = verdict
    return state == "stale", state == "unknown", verdict == CHANGED_CODE, verdict == AGREES, verdict == SAME_INPUTS


def status(
    folder: str | Path = DEFAULT_OUT,
    *,
    methods: Methods | None = None,
    datasets: Datasets | None = None,
    probe: float = DEFAULT_PROBE_SECONDS,
    tuned: str | Path | None = None,
    plugins: Plugins = (),
    jobs: int | None = None,
) -> Status:
    """Say for each cell of `folder` and its sub-folders whether today's code would still give it. Nothing is changed.

    A cell is current if nothing that leads to it has changed, if its method still receives the same arrays, or if a
    probe gives the stored scores. A probe makes a cell's first and last fit again, with one seed.

    Args:
        methods: Look only at these.
        datasets: Look only at these. One that is absent or needs an encoder is probed only if it is named here.
        probe: About how many seconds to spend on probes, edited methods first. Their results are remembered in
            the user's cache, so a further call goes on from there.

    The other arguments are those of `run`.

    Example:
        >>> results = tdgbench.run("constant,linear", "moons", protocol="validation", seeds=1, out="mine", jobs=1)
        >>> [(cell.method, cell.state) for cell in tdgbench.status("mine").cells]
        [('constant', 'current'), ('linear', 'current')]
    """
    if not probe >= 0:
        raise TdgError(f"{option('probe')} takes a number of seconds, at least 0, not {probe}")
    root = Path(folder)
    registry = Registry(plugins)
    entries = registry.methods if methods is None else {entry.name: entry for entry in registry.find_methods(methods)}
    recipes = registry.datasets if datasets is None else {r.name: r for r in registry.select_datasets(datasets)}

    cells = []
    damaged = []
    for place in result_folders(root):
        records, faults = read_records(place)
        damaged += faults
        searches = _tuned_folders_for(place, root, tuned)
        for (row, dataset), stored in grouped(records, lambda record: (record.method, record.dataset)).items():
            method = entries.get(stored[0].base_method)
            recipe = recipes.get(dataset)
            if (method or methods is None) and (recipe or datasets is None):
                cells.append(_first_look(_Cell(place, row, dataset), stored, method, recipe, registry, searches))
    for message in damaged:
        warn(f"{message}; it is left out")
    cells = [cell for cell in cells if cell.verdicts or cell.doubtful]
    if not cells:
        named = "" if methods is None and datasets is None else " of these methods and data sets"
        raise TdgError(f"there are no results{named} in {root}")

    _weigh(cells, _recalled(cells))
    _set_aside_unavailable(cells, are_named=datasets is not None)
    if probe:
        deadline = time.monotonic() + probe
        for on_dataset in _by_dataset([cell for cell in cells if cell.may_need_no_probe], deadline):
            _weigh(on_dataset, _prepared(on_dataset))
        _probe(_affordable(cells, deadline - time.monotonic()), deadline, probe, jobs)
    return Status(root, [cell.summary() for cell in cells], damaged)


def _tuned_folders_for(place: Path, root: Path, tuned: str | Path | None) -> list[Path]:
    """A sub-folder that the command of a folder above it fills, as a study does, has that folder's tuned settings."""
    outs = [place]
    for above in place.parents:
        if above.is_relative_to(root) and place in folders_in(above, SUB_FOLDERS):
            outs.append(above)
    searches = [search for out in outs for search in tuned_folders(out, tuned)]
    last_places = dict.fromkeys(reversed(searches))  # The shipped settings end each list, and must end the whole.
    return [search for search in reversed(last_places) if search.is_dir()]


def _first_look(
    cell: _Cell,
    stored: Sequence[Record],
    method: MethodEntry | None,
    recipe: Recipe | None,
    registry: Registry,
    tuned: Sequence[Path],
) -> _Cell:
    """Give each run of the cell the verdict that needs no data, or else put it in doubt."""
    results = [record for record in stored if record.status != "skipped"]
    if obstacle := _why_not_repeatable(stored[0], method, recipe, registry):
        cell.verdicts += [("unknown", obstacle) for _ in results]
        return cell
    assert method and recipe
    try:
        runs = replanned(stored, method, recipe, registry.metrics, tuned, cell.folder)
    except TdgError as error:
        cell.verdicts += [("stale", f"the runs can no longer be planned: {error}") for _ in results]
        return cell
    for run, record in runs.items():
        if record.data_missing or (record.status == "skipped" and run.obstacle):
            continue
        if record.ok and record.key == run.key(record.device):
            cell.verdicts.append(UNCHANGED)
        elif run.forecast.target >= recipe.domain_count:
            cell.verdicts.append(("stale", "the data set no longer has a tested period"))
        elif reason := objection(run, record, record.device):
            cell.verdicts.append(("stale", reason))
        elif record.device != "cpu":
            cell.verdicts.append(("unknown", f"the device was {record.device}, and probes run on the processor"))
        else:
            cell.doubtful[run] = record
    return cell


def _why_not_repeatable(
    record: Record, method: MethodEntry | None, recipe: Recipe | None, registry: Registry
) -> str | None:
    if record.is_outside:
        return "the predictions were made outside tdgbench"
    if method is None:
        return f"the method is not at hand; give its {option('plugins')}"
    # A user's data set may share a benchmark's name, but has no place among the tables' columns.
    if recipe is None or is_built_in(record) != (recipe.order < LAST):
        return f"the data set is not at hand; give its {option('plugins')}"
    if (record.trained_for or record.metric) not in registry.metrics:
        return f"the metric is not at hand; give its {option('plugins')}"
    if method.lack:
        return f"the method {method.lack}"
    return None


def _recalled(cells: Sequence[_Cell]) -> dict[Run, Received]:
    received: dict[Run, Received] = {}
    runs = [run for cell in cells for run in cell.doubtful]
    for harness, prepared_alike in grouped(runs, lambda run: run.harness).items():
        known = recall_received(harness)
        received |= {run: known[run.preparation] for run in prepared_alike if run.preparation in known}
    return received


def _prepared(cells: Sequence[_Cell]) -> dict[Run, Received]:
    """Return what the cells' doubtful runs receive today. The data is loaded only for those that are not remembered."""
    received = _recalled(cells)
    runs = [run for cell in cells for run in cell.doubtful if run not in received]
    try:
        received |= {run: fit.received(run) for fit in fits_of(runs) for run in fit.runs}
    except TdgError as error:
        warn(str(error))
        for cell in cells:
            cell.settle(cell.doubtful, ("unknown", "the data could not be prepared"))
        return {}
    for harness, prepared_alike in grouped(runs, lambda run: run.harness).items():
        remember_received(harness, {run.preparation: received[run] for run in prepared_alike})
    return received


def _weigh(
    cells: Sequence[_Cell], received: Mapping[Run, Received], made: Mapping[Run, Record] | None = None
) -> list[Run]:
    """Settle what the inputs and the probes so far can settle, and return the probes that are still needed."""
    needed = []
    for cell in cells:
        if not cell.is_open or not cell.doubtful.keys() <= received.keys():
            continue
        fit_keys = {run: run.fit_key(received[run], "cpu") for run in cell.doubtful}
        cell.settle((run for run, record in cell.doubtful.items() if record.fit_key == fit_keys[run]), SAME_INPUTS)
        for group in probe_groups(cell.doubtful, received):
            results = {run: (made or {}).get(run) or recall_probe(fit_keys[run], processor()) for run in group.probes}
            if verdict := _verdict(group, cell.doubtful, results):
                cell.settle(group.runs, verdict)
            else:
                needed += [run for run, result in results.items() if result is None]
    return needed


def _verdict(group: ProbeGroup, stored: Mapping[Run, Record], results: Mapping[Run, Record | None]) -> Verdict | None:
    for run in group.probes:
        result = results[run]
        if result is None or agrees(stored[run], result):
            continue
        if not result.ok:
            return FAILS
        return DIFFERS if stored[run].processor == result.processor else OTHER_PROCESSOR
    return AGREES if all(results.values()) else None


def _set_aside_unavailable(cells: Sequence[_Cell], are_named: bool) -> None:
    """Downloads and encoders can take many minutes, so they are started only for data sets that were named."""
    by_recipe = grouped((cell for cell in cells if cell.is_open), lambda cell: cell.recipe)
    for recipe, on_dataset in by_recipe.items():
        reason = ""
        if not are_named and not recipe.is_present:
            reason = f"the data is not on this machine; name it in {option('datasets')}"
        elif not are_named and any(column.encoder for column in recipe.columns):
            reason = f"the data needs an encoder; name it in {option('datasets')}"
        for cell in on_dataset if reason else ():
            cell.settle(cell.doubtful, ("unknown", reason))


def _affordable(cells: Sequence[_Cell], seconds: float) -> list[_Cell]:
    """Choose the cells to probe, the cheapest first. Those of an edited method come before all others."""
    chosen = []
    open_cells = [cell for cell in cells if cell.is_open]
    for cell in sorted(open_cells, key=lambda cell: (not cell.has_changed_method, cell.probe_seconds)):
        if cell.probe_seconds <= seconds:
            seconds -= cell.probe_seconds
            chosen.append(cell)
    return chosen


def _by_dataset(cells: Sequence[_Cell], deadline: float) -> Iterator[list[_Cell]]:
    """Yield the cells of one data set after another, until the deadline has passed."""
    for on_dataset in grouped(cells, lambda cell: cell.recipe).values():
        if time.monotonic() < deadline:
            yield on_dataset


def _probe(cells: Sequence[_Cell], deadline: float, longest_fit: float, jobs: int | None) -> None:
    time_limit = min(longest_fit, MAX_SECONDS)
    with tempfile.TemporaryDirectory() as scratch, Runner(Path(scratch), jobs, time_limit=time_limit) as runner:
        for on_dataset in _by_dataset(cells, deadline):
            _probe_on(on_dataset, runner, Path(scratch))


def _probe_on(cells: Sequence[_Cell], runner: Runner, scratch: Path) -> None:
    received = _prepared(cells)
    fit_keys = {run: run.fit_key(received[run], "cpu") for run in _weigh(cells, received)}
    # A run that stands in several folders is made once.
    distinct = {key: replace(run, folder=scratch / key) for run, key in fit_keys.items()}
    records = runner.complete(list(distinct.values()), title=f"probes on {cells[0].dataset}")
    results = {}
    for key, record in zip(distinct, records, strict=True):
        if record.ok:
            remember_probe(key, processor(), record)
        if not (is_accident(record) or is_overrun(record)):
            results[key] = record
    _weigh(cells, received, {run: results[key] for run, key in fit_keys.items() if key in results})
