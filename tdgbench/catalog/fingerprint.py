"""Fingerprints of code, so that an edited method or recipe is never served a stale result.

A fingerprint covers the file that defines an object, its package and the user's files that these import, at any
depth. It ignores comments, docstrings, layout and the version of Python. Other installed libraries are not covered;
records list their versions.
"""

import ast
import functools
import importlib.util
import inspect
import sys
import types
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from tdgbench.catalog.locations import HARNESS, is_library
from tdgbench.storage import digest


def fingerprint(definition: object) -> str:
    """The fingerprint of a class, with its bases, of a function, or of a torch module with its weights."""
    return _fingerprint(definition, set())


def method_fingerprint(method: type) -> str:
    """With the harness's `core`, and its `nn` if the method uses that."""
    files: set[Path] = set()
    own = _fingerprint(method, files)
    used = [part.__module__ for part in method.__mro__] + [name for f in files for name in _imported_names(f, "")]
    neural = any(f"{name}.".startswith("tdgbench.nn.") for name in used)
    folders = ["core", "nn"] if neural else ["core"]
    return digest(own, [_normalised(path) for folder in folders for path in sorted((HARNESS / folder).glob("*.py"))])


def _fingerprint(definition: object, files: set[Path]) -> str:
    live = []
    if isinstance(definition, functools.partial):
        live.append(_describe([definition.args, definition.keywords], set()))
        definition = definition.func
    if not isinstance(definition, type) and hasattr(definition, "state_dict"):
        live.append([repr(definition), [weights.cpu().numpy() for weights in definition.state_dict().values()]])
        definition = type(definition)
    for part in definition.__mro__[:-1] if isinstance(definition, type) else [definition]:
        module = sys.modules.get(getattr(part, "__module__", ""))
        path = _source_file(module)
        is_own = part.__module__.partition(".")[0] not in (*sys.stdlib_module_names, "torch")
        if module and path and _is_followed(path, is_own):
            _collect(module, path, files)
        if path is None or not _is_importable(part):
            live.append(_describe(part, set()))
    return digest(sorted(map(_normalised, files)), live)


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


def _collect(module: types.ModuleType, path: Path, files: set[Path]) -> None:
    if path in files:
        return
    files.add(path)
    package = module.__name__.partition(".")[0]
    for name in [module.__package__ or "", *_imported_names(path, module.__package__ or "")]:
        imported = sys.modules.get(name)
        if imported and (source := _source_file(imported)):
            if _is_followed(source, name.partition(".")[0] == package):
                _collect(imported, source, files)
        elif (sibling := path.parent / f"{name.rpartition('.')[2]}.py").is_file():  # imported inside a function
            files.add(sibling)


def _imported_names(path: Path, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)


def _normalised(path: Path) -> str:
    return _without_prose(path.read_bytes())


@functools.cache
def _without_prose(source: bytes) -> str:
    tree = ast.parse(source)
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


def _describe(value: object, seen: set[int]) -> object:
    """What a definition made at run time (in a notebook, or by a function) consists of, read from the live objects."""
    if isinstance(value, staticmethod | classmethod):
        return _describe(value.__func__, seen)
    if isinstance(value, property):
        return _describe(value.fget, seen)
    if isinstance(value, types.CodeType):
        return [value.co_code.hex(), value.co_names, [_describe(constant, seen) for constant in value.co_consts]]
    if isinstance(value, type | types.FunctionType):
        if id(value) in seen or (_source_file(sys.modules.get(value.__module__)) and _is_importable(value)):
            return f"{value.__module__}.{value.__qualname__}"
        seen.add(id(value))
        return [_describe(member, seen) for member in _members(value)]
    if isinstance(value, list | tuple):
        return [_describe(item, seen) for item in value]
    if isinstance(value, dict):
        return [_describe(item, seen) for item in value.items()]
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if hasattr(value, "get_params"):  # a scikit-learn estimator, whose repr is abridged
        return _describe([type(value), value.get_params(deep=False)], seen)
    return value if isinstance(value, np.ndarray) else repr(value)


def _members(value: type | types.FunctionType) -> Iterable[object]:
    if isinstance(value, type):
        written = {name: member for name, member in vars(value).items() if name != "_abc_impl"}
        return [item for item in written.items() if item[0] in ("__init__", "__call__") or item[0][:2] != "__"]
    used = [(name, value.__globals__[name]) for name in _global_names(value.__code__) if name in value.__globals__]
    captured = [cell.cell_contents for cell in value.__closure__ or ()]
    return [value.__code__, value.__defaults__, captured, [item for item in used if not inspect.ismodule(item[1])]]


def _global_names(code: types.CodeType) -> list[str]:
    inner = [name for part in code.co_consts if isinstance(part, types.CodeType) for name in _global_names(part)]
    return [*code.co_names, *inner]
