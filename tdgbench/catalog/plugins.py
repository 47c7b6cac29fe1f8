"""Loading users' files, and pointing at the user's own line when their code fails."""

import contextlib
import importlib.util
import linecache
import sys
import traceback
import types
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cloudpickle

from tdgbench.catalog.locations import HARNESS, STANDARD_LIBRARY, is_library
from tdgbench.errors import TdgError
from tdgbench.storage import digest


@dataclass(frozen=True)
class Plugin:
    """A user's file with its text, so that a worker on another machine can load it too."""

    path: str
    source: bytes

    @classmethod
    def read(cls, path: str | Path) -> "Plugin":
        try:
            return cls(str(Path(path).resolve()), Path(path).read_bytes())
        except OSError as error:
            raise TdgError(f"cannot read the plug-in {path}: {error.strerror}") from None

    def load(self) -> types.ModuleType:
        name = f"tdgbench_plugin_{digest(self.path, self.source.hex())}"
        if name in sys.modules:
            return sys.modules[name]
        module = types.ModuleType(name)
        module.__file__ = self.path
        sys.modules[name] = module  # dataclasses look their module up while it is being run
        if (folder := str(Path(self.path).parent)) not in sys.path:
            sys.path.append(folder)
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
