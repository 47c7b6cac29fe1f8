"""Which files a piece of code imports, found without running it: also inside functions, and at any depth."""

import ast
import functools
import importlib.util
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path


def files_reached(modules: Iterable[tuple[str, Path]], follows: Callable[[Path, bool], bool]) -> set[Path]:
    """The files of these named modules, and of all that they import.

    `follows` is asked of each imported file, and told whether it is in its importer's own package.
    """
    waiting, reached = list(modules), set()
    while waiting:
        name, path = waiting.pop()
        if path in reached:
            continue
        reached.add(path)
        package = name if path.name == "__init__.py" else name.rpartition(".")[0]
        for imported in (package, *imported_names(path, package)):
            is_own = imported.partition(".")[0] == name.partition(".")[0]
            waiting += [found for found in located(imported, path.parent) if follows(found[1], is_own)]
    return reached


def located(name: str, beside: Path | None = None) -> Iterator[tuple[str, Path]]:
    """The module and each package above it, with their source files. Nothing is imported to find them."""
    folders: list[Path] = [beside] if beside else []
    parts = name.split(".") if name else []
    for depth, part in enumerate(parts):
        dotted = ".".join(parts[: depth + 1])
        if (module := sys.modules.get(dotted)) is not None:
            file, below = vars(module).get("__file__"), vars(module).get("__path__", ())
        elif not depth and (spec := importlib.util.find_spec(part)):
            file, below = spec.origin, spec.submodule_search_locations or ()
        else:
            file, below = _module_in(folders, part), [folder / part for folder in folders]
        if file and Path(file).suffix == ".py" and Path(file).is_file():
            yield dotted, Path(file)
        folders = list(map(Path, below))


def _module_in(folders: Iterable[Path], name: str) -> Path | None:
    files = (file for folder in folders for file in (folder / name / "__init__.py", folder / f"{name}.py"))
    return next(filter(Path.is_file, files), None)


def imported_names(path: Path, package: str = "") -> tuple[str, ...]:
    """With `from a import b`, both a and a.b, since b may be a module."""
    return _imported_names(path.read_bytes(), package)


@functools.cache
def _imported_names(source: bytes, package: str) -> tuple[str, ...]:
    try:
        tree = ast.parse(source)
    except SyntaxError:  # importing it reports that, with the line
        return ()
    names: list[str] = []
    for node in ast.walk(tree):
        match node:
            case ast.Import():
                names += [alias.name for alias in node.names]
            case ast.ImportFrom() if node.level <= len(package.split(".")) * bool(package):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
            case ast.Call(
                func=ast.Attribute(attr="import_module") | ast.Name(id="import_module" | "__import__"),
                args=[ast.Constant(value=str(name))],
            ) if not name.startswith("."):
                names.append(name)
    return tuple(names)
