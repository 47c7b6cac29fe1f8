"""How a message names an option: as a keyword in Python, and as a flag on the command line.

All other layers know an option by its keyword alone.
"""

import contextlib
import contextvars
import json
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

_FLAGS = {"plugins": "--plugin", "settings": "--set"}  # where the flag is not the keyword with hyphens
_ON_COMMAND_LINE = contextvars.ContextVar("on_command_line", default=False)


@contextlib.contextmanager
def spelled_as_flags() -> Iterator[None]:
    token = _ON_COMMAND_LINE.set(True)
    try:
        yield
    finally:
        _ON_COMMAND_LINE.reset(token)


def option(keyword: str, value: object = None) -> str:
    """As in `--date-order dmy`, or `date_order="dmy"`."""
    if not _ON_COMMAND_LINE.get():
        return f"`{keyword}`" if value is None else f"{keyword}={value if value is False else json.dumps(value)}"
    if value is False:
        return flag(f"no_{keyword}")
    return flag(keyword) if value is None else f"{flag(keyword)}{'=' if str(value).startswith('-') else ' '}{value}"


def flag(keyword: str) -> str:
    return _FLAGS.get(keyword) or f"--{keyword.replace('_', '-')}"


def command_line(command: str, *files: str, **options: Any) -> str:
    """The shell's form of the call `tdgbench.COMMAND(*files, **options)`. Options with no value are left out."""
    words = ["tdgbench", command, *(f"./{file}" if file.startswith("-") else file for file in files)]
    for keyword, value in options.items():
        if isinstance(value, Mapping):
            texts = [f"{k}={v if isinstance(v, str) else json.dumps(v, default=repr)}" for k, v in value.items()]
        else:
            texts = [",".join(value) if isinstance(value, list | tuple) else str(value)] if value else []
        words += [word for text in texts for word in (flag(keyword), text)]
    return shlex.join(words)
