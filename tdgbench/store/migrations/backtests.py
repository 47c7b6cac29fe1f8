"""Earlier formats of backtest.json."""

from tdgbench.options import flag
from tdgbench.store.migrations import Stored


def upgraded_backtest(stored: Stored, version: int) -> Stored:
    if version < 2:
        stored = _from_format_1(stored)
    if version < 3:
        stored = _from_format_2(stored)
    return stored


def _from_format_2(stored: Stored) -> Stored:
    """Format 2 kept three facts only within a sentence or among the options of `fit`. Its notes had no codes."""
    options = stored["fit_options"]
    summary = stored["summary"]
    notes = {kind: [{"code": "", "text": text} for text in summary[kind]] for kind in ("notes", "warnings")}
    return stored | {
        "summary": summary | notes,
        "positive_name": stored["summary"]["task"].partition("; the positive one is ")[2],
        "every": options.get("every", ""),
        "label_delay": int(options.get("label_delay", 0)),
    }


def _from_format_1(stored: Stored) -> Stored:
    """Format 1 kept the words of a `tdgbench fit` command."""
    keywords = "time target every domains drop task na_values decimal date_order horizon plugins settings"
    keyword_of = {flag(keyword): keyword for keyword in keywords.split()}

    def options(words: list[str]) -> Stored:
        pairs = [(keyword_of[name], value) for name, value in zip(words[::2], words[1::2], strict=True)]
        settings = dict(value.split("=", 1) for keyword, value in pairs if keyword == "settings")
        return dict(pairs) | ({"settings": settings} if settings else {})

    file, *words = stored["fit_arguments"]
    methods = {name: options(own[2:]) for name, own in stored["method_arguments"].items()}
    return stored | {"file": file, "fit_options": options(words), "method_options": methods}
