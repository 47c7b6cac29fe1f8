"""Loading users' files, and pointing at the user's own line when their code fails."""

import contextlib
import importlib.util
import linecache
import sys
import traceback
import types
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cloudpickle

from tdgbench.catalog.imports import imported_names, located
from tdgbench.catalog.locations import HARNESS, STANDARD_LIBRARY, is_library
from tdgbench.core.seeding import TURN
from tdgbench.errors import TdgError
from tdgbench.hashing import digest

_IN_USE: dict[str, "Helper"] = {}  # by name: the helpers that this process has, or would import
_FOLDERS: list[str] = []  # that were added to the path for plug-ins


@dataclass(frozen=True)
class Helper:
    """A module or package beside a plug-in, which the plug-in imports by its bare name."""

    name: str
    folder: str
    content: str  # a hash of its files


@dataclass(frozen=True)
class Plugin:
    """A user's file with its text, so that a worker on another machine can load it too."""

    path: str
    source: bytes
    helpers: tuple[Helper, ...]

    @classmethod
    def read(cls, path: str | Path) -> "Plugin":
        try:
            file = Path(path).resolve()
            return cls(str(file), file.read_bytes(), _helpers_of(file))
        except OSError as error:
            raise TdgError(f"cannot read the plug-in {path}: {error.strerror}") from None

    def load(self) -> types.ModuleType:
        name = f"tdgbench_plugin_{digest(self.path, self.source.hex(), self.helpers)}"
        with TURN:
            self.use_own_helpers()
            return sys.modules.get(name) or self._run_as(name)

    def use_own_helpers(self) -> None:
        """A notebook or a cluster's worker may still hold another plug-in's, or these from before an edit."""
        own = {helper.name: helper for helper in self.helpers}
        if any(_IN_USE.get(name, helper) != helper for name, helper in own.items()):
            for name in [name for name in sys.modules if name.partition(".")[0] in own]:  # they may hold each other
                del sys.modules[name]
        _IN_USE.update(own)
        # After the libraries and the user's own path, and before the folders of other plug-ins.
        if (folder := str(Path(self.path).parent)) in _FOLDERS or folder not in sys.path:
            _FOLDERS[:] = dict.fromkeys([folder, *_FOLDERS])
            sys.path[:] = [*(entry for entry in sys.path if entry not in _FOLDERS), *_FOLDERS]
            importlib.invalidate_caches()

    def _run_as(self, name: str) -> types.ModuleType:
        module = types.ModuleType(name)
        module.__file__ = self.path
        sys.modules[name] = module  # dataclasses look their module up while it is being run
        try:
            with blaming(f"the plug-in {self.path}"):
                code = compile(self.source, self.path, "exec")
                lines = importlib.util.decode_source(self.source).splitlines(keepends=True)
                linecache.cache[self.path] = (len(self.source), None, lines, self.path)
                exec(code, vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        cloudpickle.register_pickle_by_value(module)  # a backbone defined here travels to workers with the rows
        return module


def read_plugins(paths: Iterable[str | Path]) -> list[Plugin]:
    """Python has one module of each name. So a helper is refused if another file of the user's would take its place."""
    plugins = list(map(Plugin.read, paths))
    first: dict[str, Helper] = {}
    for plugin in plugins:
        with TURN:
            plugin.use_own_helpers()
            for helper in plugin.helpers:
                rivals = [file for _, file in located(helper.name) if not _belongs_to(helper, file)]
                if (other := first.setdefault(helper.name, helper)).folder != helper.folder or rivals:
                    raise TdgError(
                        f"the plug-in {plugin.path} imports {helper.name!r} from its own folder, but "
                        f"{rivals[0].parent if rivals else other.folder} has one too, and Python can load only one of "
                        "them; rename one, or run the plug-ins apart"
                    )
    return plugins


def _belongs_to(helper: Helper, file: Path) -> bool:
    place = file.parent.resolve()
    return Path(helper.folder) in (place, place.parent if file.name == "__init__.py" else None)


def _helpers_of(plugin: Path) -> tuple[Helper, ...]:
    folder, waiting, helpers = plugin.parent, [plugin], dict[str, Helper]()
    while waiting:
        for name in {name.partition(".")[0] for name in imported_names(waiting.pop())} - helpers.keys():
            files = sorted([*folder.glob(f"{name}.py"), *(folder / name).rglob("*.py")])
            # An installed library comes before the plug-in's folder.
            if files and not any(is_library(file) or file.is_relative_to(HARNESS) for _, file in located(name)):
                helpers[name] = Helper(name, str(folder), digest([file.read_bytes().hex() for file in files]))
                waiting += files
    return tuple(helpers[name] for name in sorted(helpers))


@contextlib.contextmanager
def blaming(what: str) -> Iterator[None]:
    """Turn a failure of users' code into a message."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise TdgError(f"{what} failed to load: {cause_of(error)}") from error


def cause_of(error: BaseException) -> str:
    """One line: the error, and the innermost place outside the harness and its libraries."""
    if isinstance(error, SyntaxError):
        return f"SyntaxError: {error.msg} ({error.filename}, line {error.lineno})"
    message = " ".join(str(error).split())
    summary = message if isinstance(error, TdgError) else f"{type(error).__name__}: {message}"
    frames = traceback.extract_tb(error.__traceback__)
    foreign = [frame for frame in frames if not _is_below(frame, HARNESS) and not frame.filename.startswith("<frozen")]
    own = [frame for frame in foreign if not is_library(Path(frame.filename))]
    # An installed method's own file is among the libraries, and is the first that the harness calls.
    place = own[-1:] or [frame for frame in foreign if not _is_below(frame, STANDARD_LIBRARY / "contextlib.py")][:1]
    return f"{summary} ({place[0].filename}, line {place[0].lineno})" if place else summary


def _is_below(frame: traceback.FrameSummary, folder: Path) -> bool:
    return Path(frame.filename).is_relative_to(folder)
