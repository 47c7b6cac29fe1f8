"""The `tdgbench` command. Each sub-command only wraps the Python function of the same name."""

import atexit
import bdb
import gc
import os
import signal
import sys

from tdgbench.cli import checks, experiments, sharing, tables, trained_models
from tdgbench.cli.options import app
from tdgbench.console import say
from tdgbench.errors import TdgError
from tdgbench.experiments.workers import collect_rarely

__all__ = ["app", "checks", "experiments", "main", "sharing", "tables", "trained_models"]


def main() -> None:
    """Exit status: 0 for success, 1 for a failed run or check, 2 for bad input, 130 after an interruption."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    collect_rarely()
    atexit.register(gc.freeze)  # which spares the search for garbage at the end
    try:
        app(prog_name="tdgbench")
    except (TdgError, OSError) as error:
        if os.environ.get("TDGBENCH_TRACEBACK"):
            raise
        say(f"error: {error}")
        sys.exit(2)
    except bdb.BdbQuit:
        say("left the debugger; finished runs are kept")
        sys.exit(130)
    except SystemExit as stop:
        if stop.code == 130:
            say("interrupted; finished runs are kept, and the same command resumes")
        raise
