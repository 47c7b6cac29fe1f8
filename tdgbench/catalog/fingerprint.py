"""Fingerprints of code, so that an edited method or recipe is never served a stale result.

A fingerprint covers the file that defines an object, its package and the user's files that these import, at any
depth. It ignores comments, docstrings, layout and the version of Python. Other installed libraries are not covered;
a run's key holds their versions.
"""

import ast
import contextlib
import dataclasses
import dis
import functools
import sys
import types
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tdgbench.catalog.imports import files_reached, imported_names, located
from tdgbench.catalog.locations import HARNESS, is_library
from tdgbench.disk import cache_folder, write_atomically
from tdgbench.hashing import digest

# The parts of the harness that a method can call, and those that prepare its arrays, below the package's folder.
CALLABLE = ("core", "features", "forecasting", "nn", "grouping.py", "hashing.py", "metrics.py", "store/scores.py")
PREPARING = ("core", "encoders", "features", "forecasting", "catalog/recipes.py", "experiments/fits.py")
# Every method is called by the first of these, and scored by the second.
ALWAYS_REACHED = ("tdgbench.core.fitting", "tdgbench.store.scores")


def fingerprint(definition: object) -> str:
    """The fingerprint of a class, with its bases, of a function, or of a torch module with its weights."""
    return _fingerprint(definition)[0]


def method_fingerprint(method: type) -> str:
    """The fingerprint of a method, with the files of the harness that it calls or that call it.

    The feature steps that only prepare its arrays are left out, since a fit is keyed by those arrays.
    """
    code, files, seen = _fingerprint(method)
    modules = {*ALWAYS_REACHED, *seen.modules, *(base.__module__ for base in method.__mro__)}
    modules.update(name for file in files for name in imported_names(file))
    mentioned = {name for file in files for name in _identifiers(file.read_bytes())}
    for public in imported_names(HARNESS / "__init__.py"):
        module, _, name = public.rpartition(".")
        if name in mentioned or seen.objects:  # What was defined at run time has no text, and may use any name.
            modules.add(module)
    in_harness = [found for module in modules if module.startswith("tdgbench.") for found in located(module)]
    reached = files_reached(
        [(name, path) for name, path in in_harness if _is_callable(path)], lambda path, _: _is_callable(path)
    )
    return digest(code, sorted(map(_normalised, reached)))


@functools.cache
def harness_fingerprint() -> str:
    """The fingerprint of the code that turns a data set into a method's arrays. It is cached, as parsing is slow."""
    files = harness_files(PREPARING)
    path = cache_folder() / "fingerprints" / digest([file.read_bytes() for file in files])
    with contextlib.suppress(OSError):
        return path.read_text()
    found = digest(list(map(_normalised, files)))
    with contextlib.suppress(OSError):
        write_atomically(path, found.encode())
    return found


def harness_files(parts: Iterable[str]) -> list[Path]:
    """Return the source files of these folders and files of the package."""
    paths = [HARNESS / part for part in parts]
    return [file for path in paths for file in (sorted(path.rglob("*.py")) if path.is_dir() else [path])]


@functools.cache
def _is_callable(path: Path) -> bool:
    return any(path.is_relative_to(HARNESS / part) for part in CALLABLE)


@functools.cache
def _identifiers(source: bytes) -> frozenset[str]:
    """Return every word of a file's code, without those of its comments and strings."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError:  # Importing it reports that, with the line.
        return frozenset()
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    names.update(node.attr for node in nodes if isinstance(node, ast.Attribute))
    names.update(node.name for node in nodes if isinstance(node, ast.alias))
    return frozenset(names)


@dataclass
class _Seen:
    """What describing live objects has come across."""

    objects: set[int] = field(default_factory=set)
    modules: set[str] = field(default_factory=set)


def _fingerprint(definition: object) -> tuple[str, set[Path], _Seen]:
    live, roots, seen = [], [], _Seen()
    if isinstance(definition, functools.partial):
        live.append(_describe([definition.args, definition.keywords], seen))
        definition = definition.func
    if not isinstance(definition, type) and hasattr(definition, "state_dict"):
        live.append([repr(definition), [weights.cpu().numpy() for weights in definition.state_dict().values()]])
        definition = type(definition)
    for part in definition.__mro__[:-1] if isinstance(definition, type) else [definition]:
        path = _source_file(sys.modules.get(getattr(part, "__module__", "")))
        is_own = part.__module__.partition(".")[0] not in (*sys.stdlib_module_names, "torch")
        if path and _is_followed(path, is_own):
            roots.append((part.__module__, path))
        if path is None or not _is_importable(part):
            live.append(_describe(part, seen))
    roots += [found for name in seen.modules for found in located(name) if _is_followed(found[1], False)]
    files = files_reached(roots, _is_followed)
    return digest(sorted(map(_normalised, files)), live), files, seen


def _source_file(module: types.ModuleType | None) -> Path | None:
    name = getattr(module, "__file__", None)
    return Path(name) if name and name.endswith(".py") and Path(name).is_file() else None


def _is_followed(path: Path, is_own: bool) -> bool:
    """Whether a file counts: not if it is the harness's, or a library's other than the definition's own."""
    if path.is_relative_to(HARNESS):
        return path.relative_to(HARNESS).parts[0] in ("methods", "datasets")
    return is_own or not is_library(path)


def _is_importable(part: object) -> bool:
    module = sys.modules[part.__module__]
    return module.__name__ != "__main__" and getattr(module, getattr(part, "__qualname__", ""), None) is part


def _normalised(path: Path) -> str:
    return _without_prose(path.read_bytes())


@functools.cache
def _without_prose(source: bytes) -> str:
    try:
        tree = ast.parse(source)
    except SyntaxError:  # importing it reports that, with the line
        return source.hex()
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node) is not None:
            node.body = node.body[1:] or [ast.Pass()]
    return digest(_outline(tree))


def _outline(node: object) -> object:
    """A syntax tree as lists. Python's versions differ in how they print one, and in fields that stay empty."""
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        return ["JoinedStr", [part for part in map(_outline, node.values) if part != "''"]]
    if isinstance(node, ast.AST):
        fields = {name: _outline(value) for name, value in ast.iter_fields(node) if value not in (None, [])}
        return [type(node).__name__, fields]
    return [_outline(item) for item in node] if isinstance(node, list) else node


def _describe(value: object, seen: _Seen) -> object:
    """What a definition made at run time (in a notebook, or by a function) consists of, read from the live objects."""
    if isinstance(value, staticmethod | classmethod):
        return _describe(value.__func__, seen)
    if isinstance(value, property):
        return _describe(value.fget, seen)
    if isinstance(value, types.ModuleType):
        if not (file := _source_file(value)) or _is_followed(file, False):  # with its parts, as in lib.net.level()
            seen.modules.update(name for name in list(sys.modules) if f"{name}.".startswith(f"{value.__name__}."))
        return value.__name__
    if isinstance(value, types.CodeType):
        seen.modules.update(_imports_in(value))
        return [value.co_code.hex(), value.co_names, [_describe(constant, seen) for constant in value.co_consts]]
    if isinstance(value, type | types.FunctionType):
        seen.modules.add(value.__module__)
        if id(value) in seen.objects or (_source_file(sys.modules.get(value.__module__)) and _is_importable(value)):
            return f"{value.__module__}.{value.__qualname__}"
        seen.objects.add(id(value))
        return [_describe(member, seen) for member in _members(value)]
    if isinstance(value, list | tuple):
        return [_describe(item, seen) for item in value]
    if isinstance(value, dict):
        return [_describe(item, seen) for item in value.items()]
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if hasattr(value, "get_params"):  # a scikit-learn estimator, whose repr is abridged
        return _describe([type(value), value.get_params(deep=False)], seen)
    if dataclasses.is_dataclass(value):  # Its repr may leave fields out, as that of a `Domain` does.
        return _describe([type(value), [getattr(value, field.name) for field in dataclasses.fields(value)]], seen)
    seen.modules.add(type(value).__module__)
    return value if isinstance(value, np.ndarray) else repr(value)


def _members(value: type | types.FunctionType) -> Iterable[object]:
    if isinstance(value, type):
        written = {name: member for name, member in vars(value).items() if name != "_abc_impl"}
        return [item for item in written.items() if item[0] in ("__init__", "__call__") or item[0][:2] != "__"]
    used = [(name, value.__globals__[name]) for name in _global_names(value.__code__) if name in value.__globals__]
    captured = [cell.cell_contents for cell in value.__closure__ or ()]
    return [value.__code__, value.__defaults__, captured, used]


def _imports_in(code: types.CodeType) -> Iterator[str]:
    module = ""
    for instruction in dis.get_instructions(code):
        if instruction.opname == "IMPORT_NAME":
            yield (module := instruction.argval)
        elif instruction.opname == "IMPORT_FROM":
            yield f"{module}.{instruction.argval}"


def _global_names(code: types.CodeType) -> list[str]:
    inner = [name for part in code.co_consts if isinstance(part, types.CodeType) for name in _global_names(part)]
    return [*code.co_names, *inner]
