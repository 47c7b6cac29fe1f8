"""A table's spec as text: a short account to read, and TOML to edit."""

import dataclasses
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar, get_args, get_type_hints

import msgspec

from tdgbench.errors import TdgError, unknown
from tdgbench.options import flag
from tdgbench.wording import counted

Spec = TypeVar("Spec")

FORMAT = 1
MOST_COLUMNS_SHOWN = 40
_HEADING = f"How tdgbench reads a table. Edit it, and give it to backtest or fit with {flag('spec')}."
_ROLES = 'A role is "time", "target", "entity", "input", "known" (ahead), "past" (only) or "unused".'


def described(spec: Any) -> str:
    """Return a line for each column, and one for each decision about the whole table."""
    from tabulate import tabulate

    shown = spec.columns[:MOST_COLUMNS_SHOWN]
    columns = [(column.name, column.role, column.kind, column.reason) for column in shown]
    decisions = [(name, _in_words(value), spec.reasons.get(name, "given")) for name, value in _decisions(spec)]
    parts = [tabulate(columns, ["column", "role", "kind", "why"], disable_numparse=True)]
    if len(shown) < len(spec.columns):
        parts.append(f"and {counted(len(spec.columns) - len(shown), 'more column')}")
    parts.append(tabulate(decisions, ["decision", "value", "why"], disable_numparse=True))
    return "\n\n".join(parts)


def toml_of(spec: Any) -> str:
    """Return the spec as TOML. Its reasons become comments, so that they do not outlive an edit."""
    import tomlkit

    def add(container: Any, name: str, value: Any) -> None:
        if dataclasses.is_dataclass(value):
            fields = tomlkit.inline_table()
            fields.update(dict(_changed_fields(value)))
            container.add(name, fields)
        else:
            container.add(name, list(value) if isinstance(value, tuple) else value)

    document = tomlkit.document()
    document.add(tomlkit.comment(_HEADING))
    document.add(tomlkit.comment(_ROLES))
    document.add("format", FORMAT)
    for name, value in _decisions(spec):
        if name == "series" and spec.with_role("entity"):  # It follows from the entity, and must go when that does.
            continue
        document.add(tomlkit.nl())
        if name in spec.reasons:
            document.add(tomlkit.comment(_one_line(spec.reasons[name])))
        if value is None:
            document.add(tomlkit.comment(f"{name} = 0"))
        else:
            add(document, name, value)
    columns = tomlkit.table(is_super_table=True)
    for column in spec.columns:
        table = tomlkit.table()
        if column.reason:
            table.add(tomlkit.comment(_one_line(column.reason)))
        for name, value in _changed_fields(column):
            if name != "name":
                add(table, name, value)
        columns.add(column.name, table)
    document.add("columns", columns)
    return tomlkit.dumps(document)


def from_toml(kind: type[Spec], content: bytes, path: Path) -> Spec:
    """Return the spec that the file at `path` holds. A mistake in it is named."""
    try:
        stored = tomllib.loads(content.decode("utf-8-sig"))
    except ValueError as error:
        raise TdgError(f"the spec {path} is not TOML in UTF-8: {error}") from None
    try:
        version = msgspec.convert(stored.pop("format", FORMAT), int)
        if version > FORMAT:
            raise TdgError(f"it has format {version}, but this tdgbench reads up to format {FORMAT}; upgrade tdgbench")
        columns = msgspec.convert(stored.get("columns", {}), dict[str, dict[str, Any]])
        stored["columns"] = [fields | {"name": name} for name, fields in columns.items()]
        if isinstance(stored.get("na_values"), list):
            stored["na_values"] = list(map(str, stored["na_values"]))
        if "positive" in stored:
            stored["positive"] = str(stored["positive"])
        _refuse_unknown_keys(kind, stored)
        return msgspec.convert(stored, kind)
    except (msgspec.ValidationError, TdgError) as error:
        raise TdgError(f"the spec {path}: {error}") from None


def _refuse_unknown_keys(kind: Any, stored: Any) -> None:
    """Raise for a misspelt key at any depth, which would otherwise be passed over."""
    if isinstance(stored, list):
        for item in stored:
            _refuse_unknown_keys(kind, item)
    nested = [option for option in (kind, *get_args(kind)) if dataclasses.is_dataclass(option)]
    if isinstance(stored, dict) and nested:
        types = get_type_hints(nested[0])
        for key, value in stored.items():
            if key not in types:
                raise unknown("key", key, types)
            _refuse_unknown_keys(types[key], value)


def _decisions(spec: Any) -> Iterator[tuple[str, Any]]:
    """Yield the decisions about the whole table that were given or guessed."""
    for field in dataclasses.fields(spec):
        value = getattr(spec, field.name)
        if field.name not in ("columns", "reasons") and (value != field.default or field.name in spec.reasons):
            yield field.name, value


def _changed_fields(part: Any) -> Iterator[tuple[str, Any]]:
    """Yield the fields of a dataclass that differ from their defaults, but for its reason."""
    for field in dataclasses.fields(part):
        value = getattr(part, field.name)
        if field.compare and value != field.default:
            yield field.name, value


def _in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        return ", ".join(f"{item:g}" if isinstance(item, float) else item for item in value) or "none"
    return "none" if value is None else str(value)


def _one_line(text: str) -> str:
    return "".join(sign if sign.isprintable() else " " for sign in text)
